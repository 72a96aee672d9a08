package preabridge.engine;

import java.util.Arrays;

/**
 * A vector of factors for each user, or for each item, end to end in one array. The loops that a
 * study spends its time in are written out for the default ten factors, which fit in the registers.
 */
final class Vectors {
    final int count;
    final int factors;
    final double[] values;

    Vectors(int count, int factors) {
        this.count = count;
        this.factors = factors;
        values = new double[Math.multiplyExact(count, factors)];
    }

    double dot(int row, Vectors others, int other) {
        double sum = 0;
        for (int factor = 0; factor < factors; factor++) {
            sum += values[row * factors + factor] * others.values[other * factors + factor];
        }
        return sum;
    }

    double squaredDistance(int row, int other) {
        double sum = 0;
        for (int factor = 0; factor < factors; factor++) {
            double gap = values[row * factors + factor] - values[other * factors + factor];
            sum += gap * gap;
        }
        return sum;
    }

    /** For each of the row's ratings, the product of its vector and the other side's, at the same position. */
    void estimate(int row, Vectors others, Rows ratings, double[] estimates) {
        int[] keys = ratings.keys();
        int from = ratings.starts()[row];
        int end = ratings.starts()[row + 1];
        if (factors != 10) {
            for (int at = from; at < end; at++) {
                estimates[at] = dot(row, others, keys[at]);
            }
            return;
        }
        double[] p = values;
        double[] q = others.values;
        int u = 10 * row;
        double p0 = p[u], p1 = p[u + 1], p2 = p[u + 2], p3 = p[u + 3], p4 = p[u + 4];
        double p5 = p[u + 5], p6 = p[u + 6], p7 = p[u + 7], p8 = p[u + 8], p9 = p[u + 9];
        for (int at = from; at < end; at++) {
            int i = 10 * keys[at];
            estimates[at] = (p0 * q[i] + p1 * q[i + 1] + p2 * q[i + 2])
                    + (p3 * q[i + 3] + p4 * q[i + 4] + p5 * q[i + 5])
                    + ((p6 * q[i + 6] + p7 * q[i + 7]) + (p8 * q[i + 8] + p9 * q[i + 9]));
        }
    }

    /** The sum of the vectors that one row of {@code weights} names, each times its weight. */
    void combine(Rows weights, int row, double[] sum) {
        int[] keys = weights.keys();
        double[] by = weights.values();
        double[] q = values;
        int from = weights.starts()[row];
        int end = weights.starts()[row + 1];
        if (factors != 10) {
            Arrays.fill(sum, 0);
            for (int at = from; at < end; at++) {
                for (int factor = 0; factor < factors; factor++) {
                    sum[factor] += by[at] * q[keys[at] * factors + factor];
                }
            }
            return;
        }
        double s0 = 0, s1 = 0, s2 = 0, s3 = 0, s4 = 0, s5 = 0, s6 = 0, s7 = 0, s8 = 0, s9 = 0;
        for (int at = from; at < end; at++) {
            int i = 10 * keys[at];
            double weight = by[at];
            s0 += weight * q[i];
            s1 += weight * q[i + 1];
            s2 += weight * q[i + 2];
            s3 += weight * q[i + 3];
            s4 += weight * q[i + 4];
            s5 += weight * q[i + 5];
            s6 += weight * q[i + 6];
            s7 += weight * q[i + 7];
            s8 += weight * q[i + 8];
            s9 += weight * q[i + 9];
        }
        sum[0] = s0;
        sum[1] = s1;
        sum[2] = s2;
        sum[3] = s3;
        sum[4] = s4;
        sum[5] = s5;
        sum[6] = s6;
        sum[7] = s7;
        sum[8] = s8;
        sum[9] = s9;
    }
}
