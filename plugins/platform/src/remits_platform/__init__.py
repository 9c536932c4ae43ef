"""The platform that hosts every server half, and the commands that manage it."""
