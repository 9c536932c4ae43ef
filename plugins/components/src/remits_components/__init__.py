"""Staging lanes, component resolution, git sync and variant branches."""
