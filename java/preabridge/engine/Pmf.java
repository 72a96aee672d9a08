package preabridge.engine;

import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** pmf: the global mean plus factors, by full gradient steps with momentum, until the loss rises. */
public final class Pmf extends Factorisation {
    private static final double SPREAD_AT_START = 0.1;

    private final Rows byUser;
    private final double regulariser;
    private final double[] errors;
    private final Side userSide;
    private final Side itemSide;

    public Pmf(
            Problem problem,
            AtomicBoolean stop,
            long seed,
            int factors,
            double rate,
            double regulariser,
            double momentum,
            int mostRounds) {
        super(problem, stop, seed, factors);
        this.regulariser = regulariser;
        byUser = problem.train;
        offset = problem.walkedByUser().mean();
        errors = new double[byUser.longest()];
        userSide = new Side(users, byUser);
        itemSide = new Side(items, problem.trainByItem());
        for (int factor = 0; factor < factors; factor++) {
            userSide.draw(factor);
            itemSide.draw(factor);
        }
        double step = rate / byUser.size();
        double previous;
        double loss = ERROR_AT_START;
        do {
            previous = loss;
            loss = (squaredErrors() + userSide.move(step, momentum) + itemSide.move(step, momentum)) / byUser.size();
        } while (++rounds < mostRounds && previous > loss);
    }

    /** Sums the squared errors, and leaves half their gradient in both sides' slopes. */
    private double squaredErrors() {
        double sum = 0;
        for (int user = 0; user < users.length; user++) {
            Cancelled.check(stop);
            int from = byUser.starts()[user];
            int count = byUser.size(user);
            if (factors == 10) {
                sum += itemSlopesOfTen(users[user], from, count);
                userSlopeOfTen(userSide.slopes[user], from, count);
            } else {
                sum += slopes(users[user], userSide.slopes[user], from, count);
            }
        }
        return sum;
    }

    private double slopes(double[] user, double[] userSlope, int from, int count) {
        double sum = 0;
        for (int at = from; at < from + count; at++) {
            double[] item = items[byUser.keys()[at]];
            double[] itemSlope = itemSide.slopes[byUser.keys()[at]];
            double error = dot(user, item) - (byUser.values()[at] - offset);
            sum += error * error;
            for (int factor = 0; factor < factors; factor++) {
                userSlope[factor] += error * item[factor];
                itemSlope[factor] += error * user[factor];
            }
        }
        return sum;
    }

    /** The same for the default ten factors, in two passes so that each fits in the registers. */
    private double itemSlopesOfTen(double[] user, int from, int count) {
        int[] keys = byUser.keys();
        double[] values = byUser.values();
        double[][] slopes = itemSide.slopes;
        double p0 = user[0], p1 = user[1], p2 = user[2], p3 = user[3], p4 = user[4];
        double p5 = user[5], p6 = user[6], p7 = user[7], p8 = user[8], p9 = user[9];
        double sum = 0;
        for (int at = 0; at < count; at++) {
            double[] q = items[keys[from + at]];
            double error = (p0 * q[0] + p1 * q[1] + p2 * q[2] + p3 * q[3] + p4 * q[4])
                    + (p5 * q[5] + p6 * q[6] + p7 * q[7] + p8 * q[8] + p9 * q[9])
                    - (values[from + at] - offset);
            errors[at] = error;
            sum += error * error;
            double[] slope = slopes[keys[from + at]];
            slope[0] += error * p0;
            slope[1] += error * p1;
            slope[2] += error * p2;
            slope[3] += error * p3;
            slope[4] += error * p4;
            slope[5] += error * p5;
            slope[6] += error * p6;
            slope[7] += error * p7;
            slope[8] += error * p8;
            slope[9] += error * p9;
        }
        return sum;
    }

    private void userSlopeOfTen(double[] slope, int from, int count) {
        int[] keys = byUser.keys();
        double s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0, s6 = 0, s7 = 0, s8 = 0, s9 = 0;
        for (int at = 0; at < count; at++) {
            double[] q = items[keys[from + at]];
            double error = errors[at];
            s0 += error * q[0];
            s1 += error * q[1];
            s2 += error * q[2];
            s3 += error * q[3];
            s4 += error * q[4];
            s5 += error * q[5];
            s6 += error * q[6];
            s7 += error * q[7];
            s8 += error * q[8];
            s9 += error * q[9];
        }
        slope[0] = s0;
        slope[1] = s1;
        slope[2] = s2;
        slope[3] = s3;
        slope[4] = s4;
        slope[5] = s5;
        slope[6] = s6;
        slope[7] = s7;
        slope[8] = s8;
        slope[9] = s9;
    }

    /** The vectors of all users, or of all items, and how they are moving. */
    private final class Side {
        final double[][] slopes;
        private final double[][] vectors;
        private final double[][] velocities;
        private final Rows ratings;

        Side(double[][] vectors, Rows ratings) {
            this.vectors = vectors;
            this.ratings = ratings;
            slopes = new double[vectors.length][factors];
            velocities = new double[vectors.length][factors];
        }

        void draw(int factor) {
            Cancelled.check(stop);
            for (double[] vector : vectors) {
                // PREA makes a generator for each draw.
                vector[factor] = SPREAD_AT_START * new Random(random.nextLong()).nextGaussian();
            }
        }

        /** Takes a step, and gives the penalty before it: on the square of each vector's sum, as in PREA. */
        double move(double step, double momentum) {
            double penalty = 0;
            for (int row = 0; row < vectors.length; row++) {
                if (ratings.size(row) == 0) {
                    continue;
                }
                double[] vector = vectors[row];
                double[] slope = slopes[row];
                double[] velocity = velocities[row];
                double pull = regulariser * ratings.size(row);
                double sum = 0;
                for (int factor = 0; factor < factors; factor++) {
                    sum += vector[factor];
                    velocity[factor] = momentum * velocity[factor] + step * (2 * slope[factor] + pull * vector[factor]);
                    vector[factor] -= velocity[factor];
                }
                Arrays.fill(slope, 0);
                penalty += 0.5 * pull * sum * sum;
            }
            return penalty;
        }
    }
}
