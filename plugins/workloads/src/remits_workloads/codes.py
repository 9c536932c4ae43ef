"""The error codes of the workloads plugin."""

from remits_cli import ErrorCode, Exit


class WorkloadCode(ErrorCode):
    BAD_PLAN = (
        Exit.BAD_INPUT,
        "A plan cannot be read, or its stages cannot be put in order. The message names the line.",
    )
    WORKLOAD_NOT_FOUND = Exit.BAD_INPUT, "The account has no such workload in this data mode."
    STAGE_NOT_FOUND = Exit.BAD_INPUT, "The workload has no such stage."
    AGENT_NOT_PRESENT = Exit.BAD_INPUT, "No agent with this label is present for the account."
    STAGE_NOT_READY = Exit.REFUSED, "The stage must wait for others, or it is over already."
    WORKLOAD_OVER = Exit.REFUSED, "The workload's ticket is resolved."
    WORKLOAD_STOPPED = Exit.FAILED, "The workload was cancelled, or cannot go on without a person."
    WORKLOAD_RUNNING = Exit.RUNNING, "The workload's stages are still being worked."
