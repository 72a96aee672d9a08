package preabridge.engine;

import java.util.concurrent.atomic.AtomicBoolean;

/** A fitted recommender. Making it fits it; after that it never changes, so threads may share it. */
public abstract class Model {
    /** {@code fallbacks} counts the values that had no evidence behind them. */
    public record Predictions(double[] values, int fallbacks) {}

    final Problem problem;

    Model(Problem problem) {
        this.problem = problem;
    }

    /** A prediction for each pair, in their order. None depends on which others are asked for. */
    public abstract Predictions predict(Rows pairs, AtomicBoolean stop);

    /** The rounds of training, or 0 for a model that has none. */
    public int rounds() {
        return 0;
    }
}
