"""The meaning of the component language, written once for every runner."""
