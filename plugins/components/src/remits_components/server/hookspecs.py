"""How other server halves take part in staging and landing."""

from collections.abc import Iterable, Mapping, Sequence

from remits_components.contract import Problem
from remits_components.contract.landing import TestedContent
from remits_components.declarations import ComponentFamily, Language
from remits_components.server.lanes.pins import Resolver
from remits_components.server.source.definitions import ComponentDefinition
from remits_platform.server.calls import Call
from remits_platform.server.database import Transaction
from remits_platform.server.hooks import Platform, hookspec


class ComponentsHooks:
    @hookspec
    def remits_source_checks(self, definition: ComponentDefinition, texts: Mapping[str, str]) -> Iterable[Problem]:
        """Find what is wrong with a component before it is staged or landed. `texts` is by field."""

    @hookspec
    def remits_trunk_synced(self, call: Call, commit: str, revision: int, trailers: Mapping[str, list[str]]) -> None:
        """Act within the transaction of a sync whose new commits have lines such as `Remits-Change: VALUE`."""

    @hookspec
    def remits_reserved_paths(self, call: Call, paths: Sequence[str]) -> Iterable[str]:
        """Say in a clause who else holds each of these files. Staging then warns, and a gate refuses a landing."""

    @hookspec
    def remits_tested_content(self, db: Transaction, account_id: int, resolver: Resolver) -> Iterable[TestedContent]:
        """Say whether the source that this resolver finds has passed its tests. The first answer counts."""

    @hookspec
    def remits_needed_snapshots(self, db: Transaction) -> Iterable[str]:
        """Give the `lane` of each pin that you store outside a receipt or a task, so that it does not expire."""

    @hookspec
    def remits_component_families(self) -> Iterable[ComponentFamily]:
        """Stage and land a family's components. The client half yields the same."""

    @hookspec
    def remits_languages(self, platform: Platform) -> Iterable[Language]:
        """Stage and land source in a language. The runtime yields one for each `Runner`."""
