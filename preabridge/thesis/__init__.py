"""The thesis's experiments and its claims."""
