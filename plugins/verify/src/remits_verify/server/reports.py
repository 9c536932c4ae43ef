from remits_platform.server.database import Transaction
from remits_verify.contract.verifications import Report
from remits_verify.server.evaluator import Contract, evaluate
from remits_verify.server.packets import load, unreported_failures
from remits_verify.server.records import view
from remits_verify.server.staleness import Present
from remits_verify.server.tables import VerificationRecord


def report_on(db: Transaction, record: VerificationRecord, present: Present) -> Report:
    verification = view(db, record)
    packets = load(db, verification, present)
    contract = Contract(verification.world, verification.manifest, verification.invalidations)
    judged = evaluate(contract, packets, unreported_failures(db, verification, packets, present))
    return Report(
        **dict(verification),
        verdict=judged.verdict,
        requirements=judged.findings,
        packet_count=len(packets),
        stale_count=len(judged.stale),
        failures=judged.failures,
        packets=packets,
        excluded=judged.excluded,
        stale=judged.stale,
    )
