"""The table of algorithms, the JVM, and the two engines that run in it."""
