package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * The users who are to get lists, and each one's bar: the least score in the list so far, which an item must reach.
 * Threads may share it. One that sees a bar rise late only lets a few more items through.
 */
public final class Request {
    /** A score this far below a bar is let through, since moving both to the user's scale may round them to a tie. */
    private static final double SLACK = 1e-3;

    /** Ascending. */
    final int[] users;

    private final Rows leftOut;
    /** By user: the best scores, as a heap with the least first. */
    private final double[][] best;
    /** By user: the bits of the first of those. */
    private final AtomicLongArray bars;

    public Request(int[] users, Rows leftOut, int length) {
        this.users = users;
        this.leftOut = leftOut;
        best = new double[leftOut.count()][];
        bars = new AtomicLongArray(leftOut.count());
        for (int user : users) {
            best[user] = new double[length];
            Arrays.fill(best[user], Double.NEGATIVE_INFINITY);
            bars.set(user, Double.doubleToRawLongBits(Double.NEGATIVE_INFINITY));
        }
    }

    /** Whether the item may enter the user's list with this score. Without evidence, its score is yet to be guessed. */
    boolean admits(int user, int item, double score) {
        if (score + SLACK < Double.longBitsToDouble(bars.get(user)) && score != Problem.NO_EVIDENCE) {
            return false;
        }
        return Arrays.binarySearch(leftOut.keys(), leftOut.starts()[user], leftOut.starts()[user + 1], item) < 0;
    }

    /** Notes the score of an item that it admits. */
    void raise(int user, double score) {
        double[] scores = best[user];
        synchronized (scores) {
            if (score > scores[0]) {
                replaceLeast(scores, score);
                bars.set(user, Double.doubleToRawLongBits(scores[0]));
            }
        }
    }

    private static void replaceLeast(double[] heap, double score) {
        int place = 0;
        for (int child = 1; child < heap.length; child = 2 * place + 1) {
            if (child + 1 < heap.length && heap[child + 1] < heap[child]) {
                child++;
            }
            if (score <= heap[child]) {
                break;
            }
            heap[place] = heap[child];
            place = child;
        }
        heap[place] = score;
    }
}
