"""Stores components, resolves them through lanes and variants, and lands them from git."""
