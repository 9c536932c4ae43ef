"""Offers the installed commands to agents as MCP tools."""
