from remits_cli import group
from remits_verify.commands import artifacts, attaching, contracts, lifecycle, reports, wrappers

verify = group(
    lifecycle.start,
    lifecycle.use,
    lifecycle.current,
    lifecycle.clear,
    lifecycle.abandon,
    lifecycle.supersede,
    contracts.manifest,
    contracts.claim,
    contracts.invalidate,
    attaching.attach,
    artifacts.artifact,
    attaching.browser_start,
    attaching.browser_step,
    attaching.browser_snapshot,
    *wrappers.WRAPPERS,
    reports.listing,
    reports.show,
    reports.status,
    reports.report,
)
