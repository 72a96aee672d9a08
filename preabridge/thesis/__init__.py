"""The thesis's experiments, its claims and its figures by number."""
