"""What the platform loads."""
