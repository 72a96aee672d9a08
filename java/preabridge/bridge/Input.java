package preabridge.bridge;

/** Where {@code arff} is null, PREA's matrix is filled from {@code all}; its own splitter reads {@code split}. */
public record Input(int users, int items, int low, int high, Ratings all, Ratings heldOut, String arff, String split) {}
