"""Finds tickets by what people wrote in them."""
