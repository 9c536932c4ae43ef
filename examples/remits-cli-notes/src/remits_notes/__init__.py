"""Adds the command `notes` to remits-cli."""
