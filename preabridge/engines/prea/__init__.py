"""The original PREA, run in this process."""
