"""Which agents are there, and which ticket goes to which."""
