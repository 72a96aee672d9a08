"""Measure what hiding users' tastes costs a recommender, on PREA's algorithms.

What this module exports is the public API; the rest is private. Importing it starts no JVM.
"""

import lazy_loader

__version__ = "0.2.0"

# The names are in __init__.pyi. Each is imported on first use, so that a command loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
