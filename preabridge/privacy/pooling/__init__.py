"""The steps of the mechanism `pool`: who goes with whom, and which items and values a group publishes."""
