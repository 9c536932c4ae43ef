"""The platform as an OAuth authorization server for the CLI, and as a client of the team's OIDC provider."""
