package preabridge.engine;

import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** nlpmf's covariance of a user's ratings: a radial basis function of the items' distance, a bias, and noise. */
record Kernel(double inverseWidth, double rbfVariance, double biasVariance, double noiseVariance) {
    double rbf(double squaredDistance) {
        return rbfVariance * StrictMath.exp(-0.5 * inverseWidth * squaredDistance);
    }

    /** Sets the matrix to the radial part alone, for {@code count} of the items. */
    void fill(Symmetric matrix, Vectors places, int[] items, int from, int count, AtomicBoolean stop) {
        matrix.size = count;
        for (int row = 0; row < count; row++) {
            Cancelled.check(stop);
            for (int at = 0; at <= row; at++) {
                matrix.rows[row][at] = rbf(places.squaredDistance(items[from + row], items[from + at]));
            }
        }
    }

    void addBiasAndNoise(Symmetric matrix) {
        for (int row = 0; row < matrix.size; row++) {
            matrix.rows[row][row] += noiseVariance;
            for (int at = 0; at <= row; at++) {
                matrix.rows[row][at] += biasVariance;
            }
        }
    }
}
