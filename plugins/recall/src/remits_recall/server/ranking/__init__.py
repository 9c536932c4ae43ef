"""Finds and ranks passages."""
