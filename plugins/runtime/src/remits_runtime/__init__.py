"""Runs components in worker processes, and keeps their documents."""
