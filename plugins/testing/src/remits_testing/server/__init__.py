"""Launches suite runs, carries them out, and keeps their results."""
