"""Each module has `measure(user)`, which yields rows of the table."""
