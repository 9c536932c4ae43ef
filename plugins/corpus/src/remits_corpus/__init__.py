"""Evaluation cases, and what runs measured on them."""
