"""A worker is one run of a coding agent on one ticket, in a private clone with a token of its own."""
