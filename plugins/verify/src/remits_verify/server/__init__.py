"""The server half: packets checked against receipts, and the verdict."""
