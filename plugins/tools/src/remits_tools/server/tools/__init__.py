"""The tools themselves. Each module ends with its `TOOLS`."""
