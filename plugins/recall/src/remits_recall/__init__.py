"""Searches what a team already knows."""
