package preabridge.engine;

/** Training ratings and their scale, with the views of them that several algorithms need, each made once. */
public final class Problem {
    /** What a bare prediction is where there is no evidence. No arithmetic comes to it, not even one that diverged. */
    static final double NO_EVIDENCE = -Double.MAX_VALUE;

    /** By user, with items ascending. */
    final Rows train;

    /**
     * Ratings that PREA would have loaded and then removed, which changes the order of the rest. Only spllorma reads
     * their values, to choose its size as PREA does.
     */
    final Rows heldOut;

    final int low;
    final int high;
    /** Whether predictions are left for the caller to mend: neither clamped nor guessed. */
    final boolean bare;

    private Rows trainByItem;
    private Rows heldOutByItem;
    private Rows walkedByUser;
    private Rows walkedByItem;

    public Problem(Rows train, Rows heldOut, int low, int high, boolean bare) {
        this.train = train;
        this.heldOut = heldOut;
        this.low = low;
        this.high = high;
        this.bare = bare;
    }

    /** The middle of the scale, rounded down: PREA's mean where there is no rating. */
    public int middle() {
        return (low + high) / 2;
    }

    /** The prediction where there is no evidence, and PREA's is {@code guess}. */
    double withoutEvidence(double guess) {
        return bare ? NO_EVIDENCE : guess;
    }

    /** The prediction where PREA clamps {@code estimate} to the scale. */
    double clamped(double estimate) {
        return bare ? estimate : Math.max(low, Math.min(high, estimate));
    }

    /** The same training ratings, for a fit that must not depend on what is held out. */
    Problem withNothingHeldOut() {
        Rows nothing = new Rows(new int[train.count() + 1], new int[0], new double[0], train.width());
        return new Problem(train, nothing, low, high, bare);
    }

    synchronized Rows trainByItem() {
        if (trainByItem == null) {
            trainByItem = train.transposed();
        }
        return trainByItem;
    }

    /** The pairs by item, with their positions as values. */
    Rows positionsByItem(Rows pairs) {
        return pairs == heldOut ? heldOutByItem() : pairs.numbered().transposed();
    }

    private synchronized Rows heldOutByItem() {
        if (heldOutByItem == null) {
            heldOutByItem = heldOut.numbered().transposed();
        }
        return heldOutByItem;
    }

    /** The training ratings in the order in which PREA walks a user's. */
    synchronized Rows walkedByUser() {
        if (walkedByUser == null) {
            walkedByUser = HashOrder.of(train, heldOut);
        }
        return walkedByUser;
    }

    synchronized Rows walkedByItem() {
        if (walkedByItem == null) {
            walkedByItem = HashOrder.of(trainByItem(), heldOutByItem());
        }
        return walkedByItem;
    }
}
