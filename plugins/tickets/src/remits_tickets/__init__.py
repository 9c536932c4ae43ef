"""The support queue: tickets, leases and deliveries."""
