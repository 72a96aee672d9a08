package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** nmf: multiplicative updates, for as long as the error on some held-out ratings falls. */
public final class Nmf extends Factorisation {
    private static final double TINY = 1e-9;

    private final Rows byItem;
    private final double regulariser;
    private final double[] real;
    private final double[] estimated;

    public Nmf(
            Problem problem, AtomicBoolean stop, long seed, int factors, double regulariser, int mostRounds, int heldOut) {
        super(problem, stop, seed, factors);
        this.regulariser = regulariser;
        real = new double[factors];
        estimated = new double[factors];
        Validation validation = new Validation(problem, heldOut, random, stop);
        Rows byUser = validation.remaining();
        byItem = byUser.transposed();
        double previous;
        double error = ERROR_AT_START;
        do {
            update(users, items, byUser);
            update(items, users, byItem);
            previous = error;
            error = validation.meanSquaredError(users, items);
        } while (++rounds < mostRounds && previous > error);
    }

    @Override
    Rows fittedByItem() {
        return byItem;
    }

    private void update(double[][] moving, double[][] fixed, Rows ratings) {
        for (int row = 0; row < moving.length; row++) {
            Cancelled.check(stop);
            if (ratings.size(row) == 0) {
                continue;
            }
            double[] vector = moving[row];
            if (factors == 4) {
                projectFour(vector, fixed, ratings, row);
            } else {
                project(vector, fixed, ratings, row);
            }
            for (int factor = 0; factor < factors; factor++) {
                vector[factor] *= Math.max(real[factor] - regulariser, TINY) / (estimated[factor] + TINY);
            }
        }
    }

    /** Sums the fixed vectors of a row's ratings, weighted by the ratings and by their estimates. */
    private void project(double[] vector, double[][] fixed, Rows ratings, int row) {
        Arrays.fill(real, 0);
        Arrays.fill(estimated, 0);
        for (int at = ratings.starts()[row]; at < ratings.starts()[row + 1]; at++) {
            double[] other = fixed[ratings.keys()[at]];
            double estimate = dot(vector, other);
            for (int factor = 0; factor < factors; factor++) {
                real[factor] += ratings.values()[at] * other[factor];
                estimated[factor] += estimate * other[factor];
            }
        }
    }

    /** The same for the default four factors, in registers. */
    private void projectFour(double[] vector, double[][] fixed, Rows ratings, int row) {
        int[] keys = ratings.keys();
        double[] values = ratings.values();
        double r0 = 0, r1 = 0, r2 = 0, r3 = 0;
        double e0 = 0, e1 = 0, e2 = 0, e3 = 0;
        for (int at = ratings.starts()[row], end = ratings.starts()[row + 1]; at < end; at++) {
            double[] other = fixed[keys[at]];
            double q3 = other[3], q2 = other[2], q1 = other[1], q0 = other[0];
            double estimate = vector[0] * q0 + vector[1] * q1 + vector[2] * q2 + vector[3] * q3;
            r0 += values[at] * q0;
            r1 += values[at] * q1;
            r2 += values[at] * q2;
            r3 += values[at] * q3;
            e0 += estimate * q0;
            e1 += estimate * q1;
            e2 += estimate * q2;
            e3 += estimate * q3;
        }
        real[0] = r0;
        real[1] = r1;
        real[2] = r2;
        real[3] = r3;
        estimated[0] = e0;
        estimated[1] = e1;
        estimated[2] = e2;
        estimated[3] = e3;
    }
}
