"""A study's definition, its cells, running them, and the store of their results."""
