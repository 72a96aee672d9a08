package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/**
 * pmf: the global mean plus factors, by full gradient steps with momentum, until the loss rises. Mended, it watches the
 * loss that it really descends, and at a rise takes the step back and goes on at half the rate.
 */
public final class Pmf extends Factorisation {
    private static final double SPREAD_AT_START = 0.1;

    private final double regulariser;
    private final double momentum;
    private final boolean mended;
    private final Side userSide;
    private final Side itemSide;
    /** For each rating in the order by item, its position in the order by user. */
    private final int[] sources;

    private double step;

    public Pmf(
            Problem problem,
            AtomicBoolean stop,
            long seed,
            int factors,
            double rate,
            double regulariser,
            double momentum,
            int mostRounds,
            boolean mended) {
        super(problem, stop, seed, factors);
        this.step = rate / problem.train.size();
        this.regulariser = regulariser;
        this.momentum = momentum;
        this.mended = mended;
        offset = problem.walkedByUser().mean();
        Rows byItem = problem.train.numbered().transposed();
        sources = byItem.positions();
        userSide = new Side(users, items, problem.train);
        itemSide = new Side(items, users, byItem);
        drawNormally(SPREAD_AT_START);
        double previous;
        double loss = mended ? Double.POSITIVE_INFINITY : ERROR_AT_START;
        do {
            previous = loss;
            loss = accelerate();
            if (mended && !(loss <= previous)) {
                userSide.stepBack();
                itemSide.stepBack();
                step /= 2;
                loss = previous;
            } else {
                userSide.move();
                itemSide.move();
            }
        } while (++rounds < mostRounds && (mended || previous > loss));
    }

    /** Updates all velocities, and gives the mean loss. */
    private double accelerate() {
        double loss = 0;
        for (int user = 0; user < users.count; user++) {
            Cancelled.check(stop);
            loss += findErrors(user) + userSide.accelerate(user);
        }
        double[] byUser = userSide.errors.values();
        double[] byItem = itemSide.errors.values();
        for (int at = 0; at < sources.length; at++) {
            byItem[at] = byUser[sources[at]];
        }
        for (int item = 0; item < items.count; item++) {
            Cancelled.check(stop);
            loss += itemSide.accelerate(item);
        }
        return loss / sources.length;
    }

    /** Gives the sum of their squares. */
    private double findErrors(int user) {
        Rows ratings = problem.train;
        double[] errors = userSide.errors.values();
        users.estimate(user, items, ratings, errors);
        double squares = 0;
        for (int at = ratings.starts()[user], end = ratings.starts()[user + 1]; at < end; at++) {
            errors[at] -= ratings.values()[at] - offset;
            squares += errors[at] * errors[at];
        }
        return squares;
    }

    /** The vectors of all users, or of all items, and how they are moving. */
    private final class Side {
        final Rows errors;
        private final double[] values;
        private final double[] velocities;
        private final double[] beforeStep;
        private final Vectors others;
        private final double[] slope = new double[factors];

        Side(Vectors vectors, Vectors others, Rows ratings) {
            this.others = others;
            values = vectors.values;
            velocities = new double[values.length];
            beforeStep = new double[mended ? values.length : 0];
            errors = new Rows(ratings.starts(), ratings.keys(), new double[ratings.size()], ratings.width());
        }

        /** Updates a row's velocity, and gives its penalty, which PREA takes on the square of its vector's sum. */
        double accelerate(int row) {
            if (errors.size(row) == 0) {
                return 0;
            }
            others.combine(errors, row, slope);
            double pull = regulariser * errors.size(row);
            double sum = 0;
            double squares = 0;
            for (int factor = 0; factor < factors; factor++) {
                int at = row * factors + factor;
                sum += values[at];
                squares += values[at] * values[at];
                velocities[at] = momentum * velocities[at] + step * (2 * slope[factor] + pull * values[at]);
            }
            return mended ? 0.5 * pull * squares : 0.5 * pull * sum * sum;
        }

        void stepBack() {
            System.arraycopy(beforeStep, 0, values, 0, values.length);
            Arrays.fill(velocities, 0);
        }

        void move() {
            System.arraycopy(values, 0, beforeStep, 0, beforeStep.length);
            for (int at = 0; at < values.length; at++) {
                values[at] -= velocities[at];
            }
        }
    }
}
