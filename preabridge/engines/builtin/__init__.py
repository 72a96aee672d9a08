"""The built-in engine: PREA's numbers from our own Java, in java/preabridge/engine."""
