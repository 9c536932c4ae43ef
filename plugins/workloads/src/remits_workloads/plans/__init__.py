"""A plan: its stages, their order, and the file that people write it in."""
