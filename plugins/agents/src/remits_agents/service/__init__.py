"""The one background service of a machine, and its control center."""
