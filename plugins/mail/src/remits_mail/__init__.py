"""Agents and people of one repository write to each other, and reserve the paths that they edit."""
