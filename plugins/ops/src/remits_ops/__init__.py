"""Operator commands: jobs, queue, logs, secrets, notifications and repairs."""
