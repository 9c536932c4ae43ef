"""Adds `--html FILE` to the commands that have a page, and holds the layout that all pages share."""
