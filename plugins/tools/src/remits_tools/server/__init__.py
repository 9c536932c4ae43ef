"""Serves tool calls and tokens, and offers the tools that investigate what ran."""
