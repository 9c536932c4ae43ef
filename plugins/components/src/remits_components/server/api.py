"""For server halves that find, read or check components, or ask whether they have changed."""

from remits_components.contract.landing import TestedContent, TestedState
from remits_components.declarations import Language
from remits_components.layout import LIBRARY, README
from remits_components.names import Family, name_key
from remits_components.server.landing.gates import schema_violations
from remits_components.server.landing.landed_tree import LandedTree, trunk_commit
from remits_components.server.landing.sync_routes import queue_sync
from remits_components.server.lanes.contents import open_lane, staged_texts
from remits_components.server.lanes.pins import Pin, Provenance, Resolver, live_pin, pin_of
from remits_components.server.lanes.resolution import pin_checkout, pin_committed, pin_world, prepare_run, resume_pin
from remits_components.server.lanes.staleness import CurrentSource, SourceDependencies, dependencies_of
from remits_components.server.library.coverage import SourceCoverage, unexecuted_changes
from remits_components.server.library.linking import CODE_FAMILIES, Library, Needs, with_code
from remits_components.server.packages.folders import installed as installed_packages
from remits_components.server.receipts import (
    CaseFacts,
    RunFacts,
    SuiteFacts,
    SuiteRunFacts,
    ToolCallFacts,
    ToolFindings,
    UrlTokenFacts,
    VisitFacts,
)
from remits_components.server.source.definitions import (
    ComponentDefinition,
    family_label,
)
from remits_components.server.source.layers import LayerEntry
from remits_components.server.source.search_sources import last_changes
from remits_components.server.source.settings import about_sidecar, check_settings
from remits_components.server.source.versions import (
    committed_layer,
    keys_that_may_set,
    latest_revision,
)
from remits_components.server.tables import TRUNK, Revision
from remits_components.server.tools.text_search import Pattern, compile_pattern, matching_lines, numbered_lines

__all__ = [
    "CODE_FAMILIES",
    "LIBRARY",
    "README",
    "TRUNK",
    "CaseFacts",
    "ComponentDefinition",
    "CurrentSource",
    "Family",
    "LandedTree",
    "Language",
    "LayerEntry",
    "Library",
    "Needs",
    "Pattern",
    "Pin",
    "Provenance",
    "Resolver",
    "Revision",
    "RunFacts",
    "SourceCoverage",
    "SourceDependencies",
    "SuiteFacts",
    "SuiteRunFacts",
    "TestedContent",
    "TestedState",
    "ToolCallFacts",
    "ToolFindings",
    "UrlTokenFacts",
    "VisitFacts",
    "about_sidecar",
    "check_settings",
    "committed_layer",
    "compile_pattern",
    "dependencies_of",
    "family_label",
    "installed_packages",
    "keys_that_may_set",
    "last_changes",
    "latest_revision",
    "live_pin",
    "matching_lines",
    "name_key",
    "numbered_lines",
    "open_lane",
    "pin_checkout",
    "pin_committed",
    "pin_of",
    "pin_world",
    "prepare_run",
    "queue_sync",
    "resume_pin",
    "schema_violations",
    "staged_texts",
    "trunk_commit",
    "unexecuted_changes",
    "with_code",
]
