"""HTTP in both directions: serving endpoints, and calling other hosts."""

from remits_platform.server.host.outbound.hosts import admit_host, require_allowed_remote
from remits_platform.server.host.outbound.oauth import OAuthCredentials, TokenGrant
from remits_platform.server.host.outbound.sending import (
    RequestRetries,
    lost_connection,
    never_connected,
    send_request,
    streamed_request,
    whole_response,
)
from remits_platform.server.requests.error_pages import error_page, explanation, wants_page
from remits_platform.server.requests.routes import Routes, body_of, coded, refusal
from remits_platform.server.requests.threads import RequestThreads

__all__ = [
    "OAuthCredentials",
    "RequestRetries",
    "RequestThreads",
    "Routes",
    "TokenGrant",
    "admit_host",
    "body_of",
    "coded",
    "error_page",
    "explanation",
    "lost_connection",
    "never_connected",
    "refusal",
    "require_allowed_remote",
    "send_request",
    "streamed_request",
    "wants_page",
    "whole_response",
]
