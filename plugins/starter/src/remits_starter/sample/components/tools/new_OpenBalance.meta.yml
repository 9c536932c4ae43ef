description: What a customer still owes.
