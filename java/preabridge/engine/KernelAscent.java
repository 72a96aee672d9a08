package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** nlpmf's training: for each user, a step up twice their log likelihood, in the places and the kernel's logarithms. */
final class KernelAscent {
    /** A user with more ratings is taken as several independent blocks of about this size or less. */
    private static final int BLOCK = 1000;

    private static final double MOST_LOGARITHM = 36;
    // The order of the kernel's parameters.
    private static final int WIDTH = 0, RBF = 1, BIAS = 2, NOISE = 3;

    private final Vectors places;
    private final Rows ratings;
    private final double rate;
    private final double momentum;
    private final boolean mended;
    private final AtomicBoolean stop;

    private Kernel kernel;
    private final double[] logarithms = new double[4];
    private final double[] kernelVelocities = new double[4];

    // Every item moves at every step. Those that the user did not rate only coast, which is worked out when needed.
    private final double[] velocities;
    /** By item: how many of this round's steps it has taken. */
    private final int[] stepsTaken;
    // By the number of steps coasted: what is left of a velocity, and how many times it has been added.
    private final double[] decays;
    private final double[] distances;

    // Room for one block.
    private final Symmetric radial;
    private final Symmetric inverse;

    /** Each user's items must ascend. It moves {@code places}. */
    KernelAscent(
            Vectors places,
            Kernel start,
            Rows ratings,
            double rate,
            double momentum,
            boolean mended,
            AtomicBoolean stop) {
        this.places = places;
        this.ratings = ratings;
        this.rate = rate;
        this.momentum = momentum;
        this.mended = mended;
        this.stop = stop;
        kernel = start;
        double[] given = {start.inverseWidth(), start.rbfVariance(), start.biasVariance(), start.noiseVariance()};
        Arrays.setAll(logarithms, at -> StrictMath.log(given[at]));
        velocities = new double[places.values.length];
        stepsTaken = new int[places.count];
        decays = new double[ratings.count() + 1];
        distances = new double[decays.length];
        decays[0] = 1;
        for (int steps = 1; steps < decays.length; steps++) {
            decays[steps] = momentum * decays[steps - 1];
            distances[steps] = distances[steps - 1] + decays[steps];
        }
        int room = Math.min(ratings.longest(), 2 * BLOCK);
        radial = new Symmetric(room, stop);
        inverse = new Symmetric(room, stop);
    }

    Kernel kernel() {
        return kernel;
    }

    void round() {
        int steps = 0;
        for (int user = 0; user < ratings.count(); user++) {
            if (ratings.size(user) > 0) {
                step(ratings.starts()[user], ratings.size(user), steps++);
            }
        }
        for (int item = 0; item < places.count; item++) {
            coast(item, steps);
        }
        Arrays.fill(stepsTaken, 0);
    }

    private void coast(int item, int untilStep) {
        int steps = untilStep - stepsTaken[item];
        for (int at = item * places.factors; at < (item + 1) * places.factors; at++) {
            places.values[at] += distances[steps] * velocities[at];
            velocities[at] *= decays[steps];
        }
        stepsTaken[item] = untilStep;
    }

    private void step(int from, int count, int step) {
        for (int at = from; at < from + count; at++) {
            coast(ratings.keys()[at], step);
        }
        double[] kernelSlopes = new double[4];
        int size = count / ((count + BLOCK - 1) / BLOCK);
        for (int done = 0; done < count; ) {
            int taken = count - done < 2 * size ? count - done : size;
            move(from + done, taken, slopes(from + done, taken, kernelSlopes));
            done += taken;
        }
        for (int at = 0; at < logarithms.length; at++) {
            kernelVelocities[at] = momentum * kernelVelocities[at] + rate * kernelSlopes[at];
            logarithms[at] += kernelVelocities[at];
        }
        kernel = new Kernel(parameter(WIDTH), parameter(RBF), parameter(BIAS), parameter(NOISE));
    }

    private double parameter(int which) {
        return StrictMath.exp(Math.max(-MOST_LOGARITHM, Math.min(logarithms[which], MOST_LOGARITHM)));
    }

    private void move(int from, int count, double[] slopes) {
        for (int row = 0; row < count; row++) {
            int item = ratings.keys()[from + row];
            for (int factor = 0; factor < places.factors; factor++) {
                int at = item * places.factors + factor;
                velocities[at] = momentum * velocities[at] + rate * slopes[row * places.factors + factor];
                places.values[at] += velocities[at];
            }
            stepsTaken[item]++;
        }
    }

    /** Gives the slopes of a block's places, end to end, and adds to those of the kernel. */
    private double[] slopes(int from, int count, double[] kernelSlopes) {
        kernel.fill(radial, places, ratings.keys(), from, count, stop);
        inverse.setScaled(1, radial);
        kernel.addBiasAndNoise(inverse);
        inverse.invert();
        double[] weights = new double[count];
        inverse.multiply(Arrays.copyOfRange(ratings.values(), from, from + count), weights);

        int factors = places.factors;
        double[] slopes = new double[count * factors];
        for (int row = 0; row < count; row++) {
            Cancelled.check(stop);
            int own = ratings.keys()[from + row] * factors;
            for (int other = 0; other < row; other++) {
                // The slope in one covariance, which stands on both sides of the diagonal.
                double slope = 2 * (weights[row] * weights[other] - inverse.rows[row][other]);
                double radialSlope = slope * radial.rows[row][other];
                double attraction = kernel.inverseWidth() * radialSlope;
                int theirs = ratings.keys()[from + other] * factors;
                double squaredDistance = 0;
                for (int factor = 0; factor < factors; factor++) {
                    double gap = places.values[theirs + factor] - places.values[own + factor];
                    squaredDistance += gap * gap;
                    slopes[row * factors + factor] += attraction * gap;
                    slopes[other * factors + factor] -= attraction * gap;
                }
                kernelSlopes[WIDTH] -= 0.5 * attraction * squaredDistance;
                kernelSlopes[RBF] += radialSlope;
                kernelSlopes[BIAS] += kernel.biasVariance() * slope;
            }
            double slope = weights[row] * weights[row] - inverse.rows[row][row];
            kernelSlopes[RBF] += kernel.rbfVariance() * slope;
            kernelSlopes[BIAS] += kernel.biasVariance() * slope;
            // PREA's diagonal leaves out what is negative, so its noise can only grow.
            kernelSlopes[NOISE] += kernel.noiseVariance() * (mended ? slope : Math.max(slope, 0));
        }
        return slopes;
    }
}
