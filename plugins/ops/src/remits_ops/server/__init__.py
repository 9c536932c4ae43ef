"""The server half of ops."""
