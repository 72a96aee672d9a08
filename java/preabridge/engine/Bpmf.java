package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/**
 * bpmf: the global mean plus factors, by Gibbs sampling (Salakhutdinov and Mnih, 2008). As in PREA, the model is the
 * last sample alone, and sampling ends when the training error first rises.
 */
public final class Bpmf extends Factorisation {
    private static final double NOISE_PRECISION = 2;
    /** The hyperprior's mean is 0, and weighs as much as this many vectors. */
    private static final double PRIOR_WEIGHT = 2;
    /** PREA's stand-in for the sum of squared errors before the first round. */
    private static final double SQUARES_AT_START = 99_999_999;

    // Room for one draw at a time.
    private final Symmetric matrix;
    private final double[] evidence;
    private final double[] noise;
    private final double[] drawn;

    public Bpmf(Problem problem, AtomicBoolean stop, long seed, int factors, int mostRounds) {
        super(problem, stop, seed, factors);
        matrix = new Symmetric(factors, stop);
        evidence = new double[factors];
        noise = new double[factors];
        drawn = new double[factors];
        offset = problem.train.mean();
        drawNormally(1);
        Side userSide = new Side(users, items, problem.train);
        Side itemSide = new Side(items, users, problem.trainByItem());
        double previous;
        double squares = SQUARES_AT_START;
        do {
            userSide.drawPrior();
            itemSide.drawPrior();
            userSide.drawVectors();
            itemSide.drawVectors();
            previous = squares;
            squares = 0;
            for (int user = 0; user < users.count; user++) {
                squares += squaredErrors(user);
            }
        } while (++rounds < mostRounds && !(squares > previous));
    }

    private double squaredErrors(int user) {
        Rows ratings = problem.train;
        double squares = 0;
        for (int at = ratings.starts()[user], end = ratings.starts()[user + 1]; at < end; at++) {
            double error = ratings.values()[at] - offset - users.dot(user, items, ratings.keys()[at]);
            squares += error * error;
        }
        return squares;
    }

    /** Fills {@code drawn} from the normal distribution with precision {@code matrix} and mean evidence / matrix. */
    private void drawNormal() {
        matrix.invert();
        matrix.multiply(evidence, drawn);
        matrix.takeRoot();
        for (int factor = 0; factor < factors; factor++) {
            noise[factor] = Variates.normal(random);
        }
        matrix.addRootTimes(noise, drawn);
    }

    /** The vectors of all users, or of all items, and the normal distribution that is their prior. */
    private final class Side {
        private final Vectors vectors;
        private final Vectors others;
        private final Rows ratings;
        private final Symmetric precision = new Symmetric(factors, stop);
        /** The prior's precision times its mean. */
        private final double[] pull = new double[factors];

        Side(Vectors vectors, Vectors others, Rows ratings) {
            this.vectors = vectors;
            this.others = others;
            this.ratings = ratings;
        }

        /** From the normal-Wishart posterior, given the vectors. */
        void drawPrior() {
            double weight = PRIOR_WEIGHT + vectors.count;
            double[] total = new double[factors];
            matrix.setDiagonal(1);
            for (int row = 0; row < vectors.count; row++) {
                Cancelled.check(stop);
                matrix.addOuter(1, vectors.values, row * factors);
                for (int factor = 0; factor < factors; factor++) {
                    total[factor] += vectors.values[row * factors + factor];
                }
            }
            matrix.addOuter(-1 / weight, total, 0);
            matrix.invert();
            drawPrecision();
            precision.multiply(total, evidence);
            matrix.setScaled(weight, precision);
            drawNormal();
            precision.multiply(drawn, pull);
        }

        /** From the Wishart distribution whose scale is {@code matrix}, by Bartlett's decomposition. */
        private void drawPrecision() {
            double[][] triangle = new double[factors][factors];
            for (int row = 0; row < factors; row++) {
                Cancelled.check(stop);
                for (int column = 0; column < factors; column++) {
                    triangle[row][column] = Variates.normal(random);
                }
                Arrays.fill(triangle[row], 0, row, 0);
            }
            matrix.takeRoot();
            precision.setDiagonal(0);
            for (int row = 0; row < factors; row++) {
                Cancelled.check(stop);
                // PREA's degrees of freedom, which are one fewer than the posterior's.
                triangle[row][row] = Math.sqrt(Variates.chiSquared(random, vectors.count + factors - 1 - row));
                Arrays.fill(drawn, 0);
                matrix.addRootTimes(triangle[row], drawn);
                precision.addOuter(1, drawn, 0);
            }
        }

        /** As in PREA, a row with no rating keeps the vector that it started with. */
        void drawVectors() {
            for (int row = 0; row < vectors.count; row++) {
                if (ratings.size(row) > 0) {
                    weighRatings(row);
                    drawNormal();
                    System.arraycopy(drawn, 0, vectors.values, row * factors, factors);
                }
            }
        }

        /** Sets {@code matrix} and {@code evidence} to those of the row's posterior. */
        private void weighRatings(int row) {
            matrix.setScaled(1, precision);
            System.arraycopy(pull, 0, evidence, 0, factors);
            if (factors == 2) {
                addRatingsForTwo(row);
                return;
            }
            for (int at = ratings.starts()[row], end = ratings.starts()[row + 1]; at < end; at++) {
                int from = ratings.keys()[at] * factors;
                double weight = NOISE_PRECISION * (ratings.values()[at] - offset);
                matrix.addOuter(NOISE_PRECISION, others.values, from);
                for (int factor = 0; factor < factors; factor++) {
                    evidence[factor] += weight * others.values[from + factor];
                }
            }
        }

        /** The same sums for the default two factors, in registers. */
        private void addRatingsForTwo(int row) {
            int[] keys = ratings.keys();
            double[] values = ratings.values();
            double[] q = others.values;
            double xx = 0, xy = 0, yy = 0, rx = 0, ry = 0;
            for (int at = ratings.starts()[row], end = ratings.starts()[row + 1]; at < end; at++) {
                double x = q[2 * keys[at]], y = q[2 * keys[at] + 1], r = values[at] - offset;
                xx += x * x;
                xy += x * y;
                yy += y * y;
                rx += r * x;
                ry += r * y;
            }
            matrix.rows[0][0] += NOISE_PRECISION * xx;
            matrix.rows[1][0] += NOISE_PRECISION * xy;
            matrix.rows[1][1] += NOISE_PRECISION * yy;
            evidence[0] += NOISE_PRECISION * rx;
            evidence[1] += NOISE_PRECISION * ry;
        }
    }
}
