"""Gets tickets to coding agents: presence, workers, the service and its control center."""
