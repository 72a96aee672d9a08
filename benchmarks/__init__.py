"""What scripts/benchmark runs. docs/performance.md has the figures and the method."""
