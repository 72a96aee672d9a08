"""Recommenders, ours and users' own, and the models that fitting them gives."""
