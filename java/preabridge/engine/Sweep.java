package preabridge.engine;

import java.util.Arrays;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import preabridge.Cancelled;

/**
 * Goes through every item for some users, a line of pairs at a time and in the order that suits the model. It gives
 * the pairs that may enter a list, each with the very number that {@code predict} gives.
 */
public abstract class Sweep {
    /** The pairs that remain of the {@code weighed}. */
    public record Candidates(int[] users, int[] items, double[] scores, int weighed) {}

    // Each sweep has its own working space, which costs time and memory.
    private static final int MOST_SWEEPS = 4;
    private static final int LINES_FOR_A_SWEEP = 200;

    final Request request;
    /** The pairs in a line. */
    final int width;
    /** The lines, in the order in which they come. */
    int[] order;

    private int done;
    private int found;
    private int[] users = new int[1];
    private int[] items = new int[1];
    private double[] scores = new double[1];

    Sweep(Request request, int width) {
        this.request = request;
        this.width = width;
    }

    /** Deals the lines out to as many sweeps as are worth having. */
    static Sweep[] sharing(int[] lines, int threads, Function<int[], Sweep> maker) {
        int count = Math.min(Math.min(threads, MOST_SWEEPS), lines.length / LINES_FOR_A_SWEEP + 1);
        Sweep[] sweeps = new Sweep[count];
        Arrays.parallelSetAll(sweeps, part -> {
            IntStream share = IntStream.iterate(part, at -> at < lines.length, at -> at + count);
            return maker.apply(share.map(at -> lines[at]).toArray());
        });
        return sweeps;
    }

    /** Offers the pairs of the line {@code order[turn]}. Turns come in order. */
    abstract void weigh(int turn);

    final void offer(int user, int item, double score) {
        if (!request.admits(user, item, score)) {
            return;
        }
        request.raise(user, score);
        if (found == scores.length) {
            users = Arrays.copyOf(users, 2 * found);
            items = Arrays.copyOf(items, 2 * found);
            scores = Arrays.copyOf(scores, 2 * found);
        }
        users[found] = user;
        items[found] = item;
        scores[found++] = score;
    }

    /** Side by side, of those that have lines left. */
    public static Candidates[] nextOfEach(Sweep[] sweeps, int mostPairs, AtomicBoolean stop) {
        Stream<Sweep> each = Arrays.stream(sweeps).parallel();
        return each.map(sweep -> sweep.next(mostPairs, stop)).filter(Objects::nonNull).toArray(Candidates[]::new);
    }

    private Candidates next(int mostPairs, AtomicBoolean stop) {
        int lines = Math.min(order.length - done, Math.max(1, mostPairs / width));
        if (lines == 0) {
            return null;
        }
        found = 0;
        for (int end = done + lines; done < end; done++) {
            Cancelled.check(stop);
            weigh(done);
        }
        return new Candidates(
                Arrays.copyOf(users, found), Arrays.copyOf(items, found), Arrays.copyOf(scores, found), lines * width);
    }
}
