"""Writes the skill that teaches a coding agent this install of remits-cli."""
