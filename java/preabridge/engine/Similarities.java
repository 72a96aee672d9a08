package preabridge.engine;

/** The similarities between one active row at a time and the other rows. It is the working space of one call. */
interface Similarities {
    /** The rows that may have neighbours, in the order in which they must be activated. */
    int[] turns();

    void activate(int turn);

    /** Keeps the rows whose similarity is positive, beside it, and says how many they are. */
    int positive(int[] kept, double[] similarities);

    /** The same among the first {@code count} of these rows. */
    int positiveAmong(int[] rows, int count, int[] kept, double[] similarities);

    /** Whether {@code positive} is quicker than going through this many ratings to learn which rows are needed. */
    boolean prefersAll(long ratings);
}
