package preabridge.engine;

import java.util.concurrent.atomic.AtomicBoolean;

/** A fitted recommender. Making it fits it; after that its answers never change, so threads may share it. */
public abstract class Model {
    /** {@code fallbacks} counts the values that had no evidence behind them. */
    public record Predictions(double[] values, int fallbacks) {}

    /** Each user's vector, and each item's, end to end. */
    public record Factors(double[] users, double[] items, double offset) {}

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

    /**
     * Null unless it has a quicker way than {@code predict} to score every item. The lines are shared among so many
     * sweeps at most as there are threads.
     */
    public Sweep[] sweeps(Request request, int threads) {
        return null;
    }

    /** Null unless its predictions are products of factors. */
    public Factors factors() {
        return null;
    }

    /** The same model for other users, who are the rows of {@code ratings}. Null if it cannot take any. */
    public Model forUsers(Rows ratings) {
        return null;
    }
}
