"""For server halves that make one change out of those of several tickets."""

from remits_review.server.changes import adds_conflict_markers, close_open_change, open_change

__all__ = ["adds_conflict_markers", "close_open_change", "open_change"]
