"""A role says how a worker goes about its ticket. Roles come from trunk, so that no worker can change its own."""
