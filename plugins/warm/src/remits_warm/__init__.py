"""A fork server that has the libraries and plugins imported, so that a command starts at once."""
