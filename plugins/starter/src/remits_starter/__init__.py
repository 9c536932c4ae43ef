"""The sample account, and a tour of the loop on it."""
