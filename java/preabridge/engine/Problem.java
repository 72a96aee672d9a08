package preabridge.engine;

/** Training ratings and their scale, with the views of them that several algorithms need, each made once. */
public final class Problem {
    /** By user, with items ascending. */
    final Rows train;

    /**
     * Ratings that PREA would have loaded and then removed, which changes the order of the rest. Only spllorma reads
     * their values, to choose its size as PREA does.
     */
    final Rows heldOut;

    final int low;
    final int high;

    private Rows trainByItem;
    private Rows heldOutByItem;
    private Rows walkedByUser;
    private Rows walkedByItem;

    public Problem(Rows train, Rows heldOut, int low, int high) {
        this.train = train;
        this.heldOut = heldOut;
        this.low = low;
        this.high = high;
    }

    /** The middle of the scale, rounded down: PREA's mean where there is no rating. */
    public int middle() {
        return (low + high) / 2;
    }

    /** The same training ratings, for a fit that must not depend on what is held out. */
    Problem withNothingHeldOut() {
        Rows nothing = new Rows(new int[train.count() + 1], new int[0], new double[0], train.width());
        return new Problem(train, nothing, low, high);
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
