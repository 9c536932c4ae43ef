"""Proof that others can rely on: the evidence trail, verifications, and activity."""
