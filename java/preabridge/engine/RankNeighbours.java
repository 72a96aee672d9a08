package preabridge.engine;

import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/**
 * rank. The users nearest in their order of the items vote on the rating, each for whichever would bring the active
 * user's order nearest to their own. The prediction is the mean of the votes, or the rating of least asymmetric loss.
 */
public final class RankNeighbours extends Model {
    final double width;
    /** By user: where each of their items stands in their order. */
    final Rows positions;

    final Rows positionsByItem;

    /** Null for the mean. */
    private final AsymmetricLoss loss;

    public RankNeighbours(Problem problem, AtomicBoolean stop, double width, boolean asymmetric) {
        super(problem);
        this.width = width;
        loss = asymmetric ? new AsymmetricLoss(problem.low, problem.high, 1, Math.ceil(problem.high / 2.0)) : null;
        Rows train = problem.train;
        positions = new Rows(train.starts(), train.keys(), new double[train.size()], train.width());
        RatingTally tally = new RatingTally(problem.low, problem.high);
        for (int user = 0; user < train.count(); user++) {
            Cancelled.check(stop);
            tally.count(train, user);
            for (int at = train.starts()[user]; at < train.starts()[user + 1]; at++) {
                positions.values()[at] = tally.position(tally.level(train.values()[at]));
            }
        }
        positionsByItem = positions.transposed();
    }

    @Override
    public Predictions predict(Rows pairs, AtomicBoolean stop) {
        RankBallot ballot = new RankBallot(this, stop);
        double[] chances = new double[problem.high - problem.low + 1];
        double[] values = new double[pairs.size()];
        int fallbacks = 0;
        for (int user = 0; user < pairs.count(); user++) {
            if (pairs.size(user) > 0) {
                ballot.activate(user);
            }
            for (int at = pairs.starts()[user]; at < pairs.starts()[user + 1]; at++) {
                Cancelled.check(stop);
                boolean voted = ballot.hold(pairs.keys()[at], chances);
                values[at] = loss == null ? mean(chances) : safest(chances, stop);
                if (!voted || problem.bare && problem.train.size(user) == 0) {
                    values[at] = problem.withoutEvidence(values[at]);
                    fallbacks++;
                }
            }
        }
        return new Predictions(values, fallbacks);
    }

    private double mean(double[] chances) {
        double mean = 0;
        for (int level = 0; level < chances.length; level++) {
            mean += (problem.low + level) * chances[level];
        }
        return mean;
    }

    /** The lowest of the ratings whose expected loss is least. */
    private int safest(double[] chances, AtomicBoolean stop) {
        int safest = 0;
        double least = Double.POSITIVE_INFINITY;
        for (int guess = 0; guess < chances.length; guess++) {
            Cancelled.check(stop);
            double expected = 0;
            for (int level = 0; level < chances.length; level++) {
                expected += loss.of(problem.low + level, problem.low + guess) * chances[level];
            }
            if (expected < least) {
                least = expected;
                safest = guess;
            }
        }
        return problem.low + safest;
    }
}
