"""A study's definition, its cells, running, storing and comparing; the thesis and its claims."""
