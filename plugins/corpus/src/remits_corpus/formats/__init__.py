"""The files that cases are imported from and exported to."""
