"""Profiles, risk, mechanisms, selectors, forged values and attacks: arrays in, arrays out."""
