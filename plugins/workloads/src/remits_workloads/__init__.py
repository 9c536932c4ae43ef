"""A workload is a large job in stages. Each stage is a ticket, and so is the whole."""
