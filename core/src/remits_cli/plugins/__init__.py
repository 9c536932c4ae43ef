"""The plugin host: hooks, the index of what they declare, and loading on demand."""
