package preabridge.engine;

import java.util.concurrent.atomic.AtomicBoolean;

/** One run of a recommender, on one thread. Making it fits it. */
public abstract class Model {
    final Problem problem;
    final AtomicBoolean stop;
    int fallbacks;

    Model(Problem problem, AtomicBoolean stop) {
        this.problem = problem;
        this.stop = stop;
    }

    /** A prediction for each test rating, in their order. Call it once. */
    public abstract double[] predict();

    /** How many of the predictions had no evidence behind them. */
    public final int fallbacks() {
        return fallbacks;
    }

    /** The rounds of training, or 0 for a model that has none. */
    public int rounds() {
        return 0;
    }
}
