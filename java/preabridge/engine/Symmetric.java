package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** A symmetric matrix, as the rows of its lower triangle. Its room is made once, and serves any size up to that. */
final class Symmetric {
    final double[][] rows;
    int size;

    private final double[] column;
    private final AtomicBoolean stop;

    Symmetric(int room, AtomicBoolean stop) {
        this.stop = stop;
        size = room;
        column = new double[room];
        rows = new double[room][];
        for (int row = 0; row < room; row++) {
            rows[row] = new double[row + 1];
        }
    }

    /** Makes it {@code value} times the identity. */
    void setDiagonal(double value) {
        for (int row = 0; row < size; row++) {
            Arrays.fill(rows[row], 0);
            rows[row][row] = value;
        }
    }

    void setScaled(double scale, Symmetric other) {
        size = other.size;
        for (int row = 0; row < size; row++) {
            for (int at = 0; at <= row; at++) {
                rows[row][at] = scale * other.rows[row][at];
            }
        }
    }

    /** Adds {@code weight} times the outer product of the vector that starts at {@code from}. */
    void addOuter(double weight, double[] vector, int from) {
        for (int row = 0; row < size; row++) {
            double[] line = rows[row];
            double scale = weight * vector[from + row];
            for (int at = 0; at <= row; at++) {
                line[at] += scale * vector[from + at];
            }
        }
    }

    void multiply(double[] vector, double[] product) {
        for (int row = 0; row < size; row++) {
            double[] line = rows[row];
            double sum = line[row] * vector[row];
            for (int at = 0; at < row; at++) {
                sum += line[at] * vector[at];
                product[at] += line[at] * vector[row];
            }
            product[row] = sum;
        }
    }

    /** Inverts it by sweeping each pivot in turn. It becomes NaN unless it is positive definite. */
    void invert() {
        for (int pivot = 0; pivot < size; pivot++) {
            Cancelled.check(stop);
            double reciprocal = rows[pivot][pivot] > 0 ? 1 / rows[pivot][pivot] : Double.NaN;
            System.arraycopy(rows[pivot], 0, column, 0, pivot);
            for (int row = pivot; row < size; row++) {
                column[row] = rows[row][pivot];
            }
            for (int row = 0; row < size; row++) {
                addScaled(rows[row], -reciprocal * column[row], column);
            }
            for (int other = 0; other < size; other++) {
                rows[Math.max(pivot, other)][Math.min(pivot, other)] = reciprocal * column[other];
            }
            rows[pivot][pivot] = -reciprocal;
        }
        setScaled(-1, this);
    }

    /** With one index for both arrays, the compiler uses vector instructions. */
    private static void addScaled(double[] line, double scale, double[] added) {
        for (int at = 0; at < line.length; at++) {
            line[at] += scale * added[at];
        }
    }

    /** Replaces the triangle by its Cholesky factor L, for which L L' is the matrix. Then only addRootTimes applies. */
    void takeRoot() {
        for (int row = 0; row < size; row++) {
            Cancelled.check(stop);
            for (int other = 0; other <= row; other++) {
                double rest = rows[row][other];
                for (int at = 0; at < other; at++) {
                    rest -= rows[row][at] * rows[other][at];
                }
                rows[row][other] = other == row ? Math.sqrt(rest) : rest / rows[other][other];
            }
        }
    }

    /** Adds L times the vector to {@code sum}. */
    void addRootTimes(double[] vector, double[] sum) {
        for (int row = 0; row < size; row++) {
            for (int at = 0; at <= row; at++) {
                sum[row] += rows[row][at] * vector[at];
            }
        }
    }
}
