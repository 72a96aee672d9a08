package preabridge.engine;

/** A split and its scale, with the views of it that several algorithms need, each made once. */
public final class Problem {
    /** By user, with items ascending. */
    final Rows train;

    final Rows test;
    final int low;
    final int high;

    private Rows trainByItem;
    private Rows testByItem;
    private Rows walkedByUser;
    private Rows walkedByItem;

    public Problem(Rows train, Rows test, int low, int high) {
        this.train = train;
        this.test = test;
        this.low = low;
        this.high = high;
    }

    /** The middle of the scale, rounded down: PREA's mean where there is no rating. */
    public int middle() {
        return (low + high) / 2;
    }

    synchronized Rows trainByItem() {
        if (trainByItem == null) {
            trainByItem = train.transposed();
        }
        return trainByItem;
    }

    /** Its values are positions in {@link #test}. */
    synchronized Rows testByItem() {
        if (testByItem == null) {
            testByItem = test.numbered().transposed();
        }
        return testByItem;
    }

    /** The training ratings in the order in which PREA walks a user's. */
    synchronized Rows walkedByUser() {
        if (walkedByUser == null) {
            walkedByUser = HashOrder.of(train, test);
        }
        return walkedByUser;
    }

    synchronized Rows walkedByItem() {
        if (walkedByItem == null) {
            walkedByItem = HashOrder.of(trainByItem(), testByItem());
        }
        return walkedByItem;
    }
}
