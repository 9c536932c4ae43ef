"""For commands that give workers roles, or look after their clones."""

from remits_agents.roles.files import WorkerRole
from remits_agents.roles.trunk import TrunkRoles
from remits_agents.workers.expiry import SandboxState, WorkerSandbox, sandboxes

__all__ = ["SandboxState", "TrunkRoles", "WorkerRole", "WorkerSandbox", "sandboxes"]
