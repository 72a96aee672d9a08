"""One reader a format. `formats.py` lists them, and `assemble.py` makes a Dataset of what they find."""
