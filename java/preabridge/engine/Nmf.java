package preabridge.engine;

import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** nmf: multiplicative updates, for as long as the error on some held-out ratings falls. */
public final class Nmf extends Factorisation {
    private static final double TINY = 1e-9;
    /** The factors start alike, and until they part the error is so flat that chance would end the fit. */
    private static final int ROUNDS_TO_LEAVE_START = 20;

    private final Rows byItem;
    private final double regulariser;
    /** By rating. */
    private final double[] estimates;
    // By factor.
    private final double[] real;
    private final double[] estimated;

    public Nmf(
            Problem problem,
            AtomicBoolean stop,
            long seed,
            int factors,
            double regulariser,
            int mostRounds,
            int heldOut,
            boolean mended) {
        super(problem, stop, seed, factors);
        this.regulariser = regulariser;
        estimates = new double[problem.train.size()];
        real = new double[factors];
        estimated = new double[factors];
        Validation validation = new Validation(problem, heldOut, random, stop);
        Rows byUser = validation.remaining();
        byItem = byUser.transposed();
        int fewestRounds = mended && heldOut == 0 ? mostRounds : problem.bare ? ROUNDS_TO_LEAVE_START : 0;
        double previous;
        double error = ERROR_AT_START;
        do {
            update(users, items, byUser);
            update(items, users, byItem);
            previous = error;
            error = validation.meanSquaredError(users, items);
        } while (++rounds < mostRounds && (previous > error || rounds < fewestRounds));
    }

    @Override
    Rows fittedByItem() {
        return byItem;
    }

    private void update(Vectors moving, Vectors fixed, Rows ratings) {
        for (int row = 0; row < moving.count; row++) {
            Cancelled.check(stop);
            if (ratings.size(row) == 0) {
                continue;
            }
            if (factors == 4) {
                projectFour(moving.values, fixed.values, ratings, row);
            } else {
                project(moving, fixed, ratings, row);
            }
            for (int factor = 0; factor < factors; factor++) {
                double ratio = Math.max(real[factor] - regulariser, TINY) / (estimated[factor] + TINY);
                moving.values[row * factors + factor] *= ratio;
            }
        }
    }

    /** Sums the fixed vectors of a row's ratings, weighted by the ratings and by their estimates. */
    private void project(Vectors moving, Vectors fixed, Rows ratings, int row) {
        moving.estimate(row, fixed, ratings, estimates);
        fixed.combine(ratings, row, real);
        fixed.combine(new Rows(ratings.starts(), ratings.keys(), estimates, ratings.width()), row, estimated);
    }

    /** The same for the default four factors, in registers. */
    private void projectFour(double[] p, double[] q, Rows ratings, int row) {
        int[] keys = ratings.keys();
        double[] values = ratings.values();
        int u = 4 * row;
        double r0 = 0, r1 = 0, r2 = 0, r3 = 0;
        double e0 = 0, e1 = 0, e2 = 0, e3 = 0;
        for (int at = ratings.starts()[row], end = ratings.starts()[row + 1]; at < end; at++) {
            int i = 4 * keys[at];
            double estimate = p[u] * q[i] + p[u + 1] * q[i + 1] + p[u + 2] * q[i + 2] + p[u + 3] * q[i + 3];
            r0 += values[at] * q[i];
            r1 += values[at] * q[i + 1];
            r2 += values[at] * q[i + 2];
            r3 += values[at] * q[i + 3];
            e0 += estimate * q[i];
            e1 += estimate * q[i + 1];
            e2 += estimate * q[i + 2];
            e3 += estimate * q[i + 3];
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
