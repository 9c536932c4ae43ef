"""Calls tools on the platform, and mints the URLs of pages and Readers."""
