"""For server halves that run components, add a language, or read what runs leave."""

from remits_runtime.codes import RuntimeCode
from remits_runtime.server.documents.collection_names import AUDITS, collection_key, opened
from remits_runtime.server.documents.collections import StoredCollection, lock_documents
from remits_runtime.server.documents.fingerprints import Distinctness, Fingerprint, fields_of, vocabulary, words_in
from remits_runtime.server.documents.former_values import DocumentName
from remits_runtime.server.documents.shapes import Shape
from remits_runtime.server.documents.storage import SYSTEM_FIELDS, Change, DocumentRow, rows_of
from remits_runtime.server.durable.events import keyed_event, queue_first
from remits_runtime.server.durable.signals import send_signal
from remits_runtime.server.durable.timelines import IS_WAITING, earlier_requests, timeline_of
from remits_runtime.server.files.storage import FILE_ID, FileRow, StoredFiles, remove_files
from remits_runtime.server.hookspecs import Cipher, Runner, SecretStore
from remits_runtime.server.http.inbound.url_tokens import URL_TOKEN_PREFIX, UrlTokenScope, by_token
from remits_runtime.server.http.payloads import parsed
from remits_runtime.server.http.sealed import SEALED_TABLES
from remits_runtime.server.masking.masks import Masks, live_sanitizer
from remits_runtime.server.masking.sanitizing import Sanitizer, refuse_masks, texts_in
from remits_runtime.server.records.failed_runs import AnsweredCall, FailedRun
from remits_runtime.server.records.log_search import LogSearch
from remits_runtime.server.records.system_log import (
    Line,
    Origin,
    Severity,
    append_lines,
    digest_of_marks,
)
from remits_runtime.server.records.timeline import RecordKind
from remits_runtime.server.runs.background import EVENT, BackgroundRun, durable_family, has_begun, perform
from remits_runtime.server.runs.context_calls import NestingCall
from remits_runtime.server.runs.failures import ComponentFailed, Failure, Frame
from remits_runtime.server.runs.footprints import FILES, Footprint, current_answers
from remits_runtime.server.runs.handles import RunResult, StoredError, add_handle, find_handle, store_result
from remits_runtime.server.runs.pin_summary import sensitive_in
from remits_runtime.server.runs.run import Run, require_safe_to_run
from remits_runtime.server.runs.traces import Traces
from remits_runtime.server.schema_changes.backfill import Backfill, Migrated
from remits_runtime.server.settings import RuntimeSettings
from remits_runtime.server.shared.collection import MaskedValue, SharedCollection
from remits_runtime.server.shared.importing import ImportOutcome, ImportRow, RowProblem, import_documents
from remits_runtime.server.shared.listing import CollectionSummary, shared_collections
from remits_runtime.server.tables import AiTurn, Document, DocumentFile, Handle, InDataMode, LogEntry, Record, UrlToken
from remits_runtime.server.tools.running import as_tool
from remits_runtime.server.tools.scopes import Reached
from remits_runtime.server.tools.toolbox import (
    Prepared,
    ToolUse,
    describe_tool,
    describe_tool_component,
    offered_tools,
    prepare_tool,
)
from remits_runtime.server.workers.decimals import digits_of, fraction

__all__ = [
    "AUDITS",
    "EVENT",
    "FILES",
    "FILE_ID",
    "IS_WAITING",
    "SEALED_TABLES",
    "SYSTEM_FIELDS",
    "URL_TOKEN_PREFIX",
    "AiTurn",
    "AnsweredCall",
    "Backfill",
    "BackgroundRun",
    "Change",
    "Cipher",
    "CollectionSummary",
    "ComponentFailed",
    "Distinctness",
    "Document",
    "DocumentFile",
    "DocumentName",
    "DocumentRow",
    "FailedRun",
    "Failure",
    "FileRow",
    "Fingerprint",
    "Footprint",
    "Frame",
    "Handle",
    "ImportOutcome",
    "ImportRow",
    "InDataMode",
    "Line",
    "LogEntry",
    "LogSearch",
    "MaskedValue",
    "Masks",
    "Migrated",
    "NestingCall",
    "Origin",
    "Prepared",
    "Reached",
    "Record",
    "RecordKind",
    "RowProblem",
    "Run",
    "RunResult",
    "Runner",
    "RuntimeCode",
    "RuntimeSettings",
    "Sanitizer",
    "SecretStore",
    "Severity",
    "Shape",
    "SharedCollection",
    "StoredCollection",
    "StoredError",
    "StoredFiles",
    "ToolUse",
    "Traces",
    "UrlToken",
    "UrlTokenScope",
    "add_handle",
    "append_lines",
    "as_tool",
    "by_token",
    "collection_key",
    "current_answers",
    "describe_tool",
    "describe_tool_component",
    "digest_of_marks",
    "digits_of",
    "durable_family",
    "earlier_requests",
    "fields_of",
    "find_handle",
    "fraction",
    "has_begun",
    "import_documents",
    "keyed_event",
    "live_sanitizer",
    "lock_documents",
    "offered_tools",
    "opened",
    "parsed",
    "perform",
    "prepare_tool",
    "queue_first",
    "refuse_masks",
    "remove_files",
    "require_safe_to_run",
    "rows_of",
    "send_signal",
    "sensitive_in",
    "shared_collections",
    "store_result",
    "texts_in",
    "timeline_of",
    "vocabulary",
    "words_in",
]
