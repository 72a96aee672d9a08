package preabridge.engine;

import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** regsvd: stochastic gradient descent with no biases, over the ratings in PREA's order. */
public final class RegularisedSvd extends Factorisation {
    private static final double SETTLED = 1e-4;
    /** The most that a user may shrink in a round, as a natural logarithm, and stay far from underflow. */
    private static final double MOST_SHRINKING = 200;

    private final Rows ratings;
    private final double rate;
    private final double regulariser;
    /** What a step leaves of a vector, before the error moves it. */
    private final double keep;
    /** Whether it may take the quick steps for ten factors, which round otherwise than PREA's. */
    private final boolean quick;

    public RegularisedSvd(
            Problem problem,
            AtomicBoolean stop,
            long seed,
            int factors,
            double rate,
            double regulariser,
            int mostRounds) {
        this(problem, stop, seed, factors, rate, regulariser, mostRounds, factors == 10);
    }

    RegularisedSvd(
            Problem problem,
            AtomicBoolean stop,
            long seed,
            int factors,
            double rate,
            double regulariser,
            int mostRounds,
            boolean quick) {
        super(problem, stop, seed, factors);
        this.quick = quick;
        this.rate = rate;
        this.regulariser = regulariser;
        keep = 1 - rate * regulariser;
        ratings = problem.walkedByUser();
        double previous;
        double error = ERROR_AT_START;
        do {
            previous = error;
            error = round();
        } while (++rounds < mostRounds && Math.abs(previous - error) > SETTLED);
    }

    /** Gives the mean absolute error met on the way. */
    private double round() {
        double mostSteps = quick && keep > 0 ? MOST_SHRINKING / Math.abs(StrictMath.log(keep)) : 0;
        double error = 0;
        for (int user = 0; user < users.count; user++) {
            Cancelled.check(stop);
            int from = ratings.starts()[user];
            int end = ratings.starts()[user + 1];
            if (from < end) {
                error += end - from <= mostSteps ? descendTen(10 * user, from, end) : descend(user, from, end);
            }
        }
        return error / ratings.size();
    }

    private double descend(int user, int from, int end) {
        double errors = 0;
        for (int at = from; at < end; at++) {
            int item = ratings.keys()[at];
            double error = ratings.values()[at] - users.dot(user, items, item);
            errors += Math.abs(error);
            for (int factor = 0; factor < factors; factor++) {
                double p = users.values[user * factors + factor];
                double q = items.values[item * factors + factor];
                users.values[user * factors + factor] = p + rate * (error * q - regulariser * p);
                items.values[item * factors + factor] = q + rate * (error * p - regulariser * q);
            }
        }
        return errors;
    }

    /**
     * The same steps for the default ten factors, where a study spends most of its time. Each step
     * waits for the one before, so that chain is kept short. The user's vector is {@code scale x p},
     * with p in registers, and shrinks through the scale alone. An item's move is restated in terms of
     * the new p, as {@code own x q + taken x p}, and made one step late, while the processor waits.
     */
    private double descendTen(int u, int from, int end) {
        int[] keys = ratings.keys();
        double[] values = ratings.values();
        double[] p = users.values;
        double[] q = items.values;
        double p0 = p[u], p1 = p[u + 1], p2 = p[u + 2], p3 = p[u + 3], p4 = p[u + 4];
        double p5 = p[u + 5], p6 = p[u + 6], p7 = p[u + 7], p8 = p[u + 8], p9 = p[u + 9];
        double scale = 1;
        double own = 1;
        double taken = 0;
        double errors = 0;
        double gain = rate / keep;
        int last = 10 * keys[from];
        for (int at = from; at < end; at++) {
            int i = 10 * keys[at];
            double miss = ((values[at] / scale - p0 * q[i]) - (p1 * q[i + 1] + p2 * q[i + 2]))
                    - (p3 * q[i + 3] + p4 * q[i + 4] + p5 * q[i + 5])
                    - ((p6 * q[i + 6] + p7 * q[i + 7]) + (p8 * q[i + 8] + p9 * q[i + 9]));
            q[last] = own * q[last] + taken * p0;
            q[last + 1] = own * q[last + 1] + taken * p1;
            q[last + 2] = own * q[last + 2] + taken * p2;
            q[last + 3] = own * q[last + 3] + taken * p3;
            q[last + 4] = own * q[last + 4] + taken * p4;
            q[last + 5] = own * q[last + 5] + taken * p5;
            q[last + 6] = own * q[last + 6] + taken * p6;
            q[last + 7] = own * q[last + 7] + taken * p7;
            q[last + 8] = own * q[last + 8] + taken * p8;
            q[last + 9] = own * q[last + 9] + taken * p9;
            double step = gain * miss;
            p0 += step * q[i];
            p1 += step * q[i + 1];
            p2 += step * q[i + 2];
            p3 += step * q[i + 3];
            p4 += step * q[i + 4];
            p5 += step * q[i + 5];
            p6 += step * q[i + 6];
            p7 += step * q[i + 7];
            p8 += step * q[i + 8];
            p9 += step * q[i + 9];
            double error = scale * miss;
            errors += Math.abs(error);
            taken = rate * scale * error;
            own = keep - taken * step;
            scale *= keep;
            last = i;
        }
        p[u] = p0;
        p[u + 1] = p1;
        p[u + 2] = p2;
        p[u + 3] = p3;
        p[u + 4] = p4;
        p[u + 5] = p5;
        p[u + 6] = p6;
        p[u + 7] = p7;
        p[u + 8] = p8;
        p[u + 9] = p9;
        for (int factor = 0; factor < 10; factor++) {
            q[last + factor] = own * q[last + factor] + taken * p[u + factor];
            p[u + factor] *= scale;
        }
        return errors;
    }
}
