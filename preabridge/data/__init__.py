"""Ratings, their categories and splits, and the files that hold them."""
