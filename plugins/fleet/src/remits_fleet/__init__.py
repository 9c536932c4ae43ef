"""The machines that run agents or platform processes, and how they differ."""
