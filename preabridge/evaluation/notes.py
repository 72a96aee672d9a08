"""A note that scoring writes, and that tables look for."""

RANKS_ONLY = "It ranks items and predicts no ratings, so the metrics of predictions are empty."
