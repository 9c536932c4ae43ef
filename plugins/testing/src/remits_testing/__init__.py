"""Runs Test components, and says what their failures have in common."""
