"""Pure functions on text, which both halves use."""
