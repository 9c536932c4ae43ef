"""For plugin authors: the pytest fixtures that remits-cli is itself tested with."""
