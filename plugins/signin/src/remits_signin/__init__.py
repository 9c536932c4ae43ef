"""Browser and device sign-in to a team platform."""
