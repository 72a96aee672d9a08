package preabridge.engine;

import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** regsvd: stochastic gradient descent with no biases, over the ratings in PREA's order. */
public final class RegularisedSvd extends Factorisation {
    private static final double SETTLED = 1e-4;

    private final Rows ratings;
    private final double rate;
    private final double regulariser;

    public RegularisedSvd(
            Problem problem, AtomicBoolean stop, long seed, int factors, double rate, double regulariser, int mostRounds) {
        super(problem, stop, seed, factors);
        this.rate = rate;
        this.regulariser = regulariser;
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
        double error = 0;
        for (int user = 0; user < users.length; user++) {
            Cancelled.check(stop);
            int from = ratings.starts()[user];
            int end = ratings.starts()[user + 1];
            error += factors == 10 ? descendTen(users[user], from, end) : descend(users[user], from, end);
        }
        return error / ratings.size();
    }

    private double descend(double[] user, int from, int end) {
        double errors = 0;
        for (int at = from; at < end; at++) {
            double[] item = items[ratings.keys()[at]];
            double error = ratings.values()[at] - dot(user, item);
            errors += Math.abs(error);
            for (int factor = 0; factor < user.length; factor++) {
                double p = user[factor];
                double q = item[factor];
                user[factor] = p + rate * (error * q - regulariser * p);
                item[factor] = q + rate * (error * p - regulariser * q);
            }
        }
        return errors;
    }

    /**
     * The same for the default ten factors, where a study spends most of its time. Each step waits
     * for the last, so the user stays in registers and the product is summed as a tree.
     */
    private double descendTen(double[] user, int from, int end) {
        int[] keys = ratings.keys();
        double[] values = ratings.values();
        double keep = 1 - rate * regulariser;
        double errors = 0;
        double p0 = user[0], p1 = user[1], p2 = user[2], p3 = user[3], p4 = user[4];
        double p5 = user[5], p6 = user[6], p7 = user[7], p8 = user[8], p9 = user[9];
        for (int at = from; at < end; at++) {
            double[] item = items[keys[at]];
            double error = ((values[at] - p0 * item[0]) - (p1 * item[1] + p2 * item[2]))
                    - (p3 * item[3] + p4 * item[4] + p5 * item[5])
                    - ((p6 * item[6] + p7 * item[7]) + (p8 * item[8] + p9 * item[9]));
            errors += Math.abs(error);
            double step = rate * error;
            p0 = move(p0, item, 0, keep, step);
            p1 = move(p1, item, 1, keep, step);
            p2 = move(p2, item, 2, keep, step);
            p3 = move(p3, item, 3, keep, step);
            p4 = move(p4, item, 4, keep, step);
            p5 = move(p5, item, 5, keep, step);
            p6 = move(p6, item, 6, keep, step);
            p7 = move(p7, item, 7, keep, step);
            p8 = move(p8, item, 8, keep, step);
            p9 = move(p9, item, 9, keep, step);
        }
        user[0] = p0;
        user[1] = p1;
        user[2] = p2;
        user[3] = p3;
        user[4] = p4;
        user[5] = p5;
        user[6] = p6;
        user[7] = p7;
        user[8] = p8;
        user[9] = p9;
        return errors;
    }

    /** Moves one factor of the item, and gives the user's new one. */
    private static double move(double p, double[] item, int factor, double keep, double step) {
        double q = item[factor];
        item[factor] = keep * q + step * p;
        return keep * p + step * q;
    }
}
