"""Keeps corpora, feeds them to Tests, and compares their measurements."""
