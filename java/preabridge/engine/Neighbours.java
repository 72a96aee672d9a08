package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/**
 * userbased and itembased, each the transpose of the other. A row is a user in the first and an
 * item in the second. Each row ranks its neighbours once, for all of its predictions.
 */
public final class Neighbours extends Model {
    private final Rows wanted;
    private final Rows raters;
    private final double[] means;
    private final Similarities similarities;
    private final Neighbourhood neighbourhood;

    private final int[] candidates;
    /** By row: the last row whose candidate it was, counted from 1. */
    private final int[] lastCandidateFor;

    private Neighbours(
            Problem problem,
            AtomicBoolean stop,
            int k,
            Rows wanted,
            Rows raters,
            double[] means,
            Similarities similarities) {
        super(problem, stop);
        this.wanted = wanted;
        this.raters = raters;
        this.means = means;
        this.similarities = similarities;
        neighbourhood = new Neighbourhood(raters, means, Math.min(k, means.length), stop);
        candidates = new int[means.length + 1];
        lastCandidateFor = new int[means.length];
    }

    public static Neighbours ofUsers(Problem problem, AtomicBoolean stop, int k, boolean pearson) {
        Rows users = problem.walkedByUser();
        // PREA works on a copy of the active user, which it walks in another order.
        Rows copies = HashOrder.of(users);
        Cancelled.check(stop);
        Similarities similarities =
                pearson ? new Similarities(centred(copies), centred(users)) : new Similarities(copies, users);
        double[] means = users.means(problem.middle());
        return new Neighbours(problem, stop, k, problem.test.numbered(), problem.trainByItem(), means, similarities);
    }

    public static Neighbours ofItems(Problem problem, AtomicBoolean stop, int k, boolean pearson) {
        Rows items = problem.walkedByItem();
        Cancelled.check(stop);
        Rows compared = pearson ? centred(items) : items;
        Similarities similarities = new Similarities(compared, compared);
        double[] means = items.means(problem.middle());
        return new Neighbours(problem, stop, k, problem.testByItem(), problem.train, means, similarities);
    }

    private static Rows centred(Rows rows) {
        return HashOrder.of(rows.centred(rows.means(0)));
    }

    @Override
    public double[] predict() {
        double[] predictions = new double[wanted.size()];
        Arrays.fill(predictions, problem.middle());
        fallbacks = predictions.length;
        for (int turn = 0; turn < means.length; turn++) {
            int row = similarities.turns[turn];
            Cancelled.check(stop);
            if (wanted.size(row) > 0 && !similarities.isEmpty(row)) {
                similarities.activate(turn);
                rankNeighbours(row);
                predict(row, predictions);
            }
        }
        return predictions;
    }

    private void predict(int row, double[] predictions) {
        for (int at = wanted.starts()[row]; at < wanted.starts()[row + 1]; at++) {
            double deviation = neighbourhood.deviation(wanted.keys()[at]);
            if (!Double.isNaN(deviation)) {
                double estimate = means[row] + deviation;
                predictions[(int) wanted.values()[at]] = Math.max(problem.low, Math.min(problem.high, estimate));
                fallbacks--;
            }
        }
    }

    private void rankNeighbours(int row) {
        long visits = 0;
        for (int at = wanted.starts()[row]; at < wanted.starts()[row + 1]; at++) {
            visits += raters.size(wanted.keys()[at]);
        }
        // With this many raters, finding out which rows are among them does not pay.
        if (visits > means.length) {
            neighbourhood.rank(similarities::positive);
        } else {
            int count = listCandidates(row);
            neighbourhood.rank((rows, cosines) -> similarities.positiveAmong(candidates, count, rows, cosines));
        }
    }

    /** Lists, once each, the rows that rated something that this one is to be predicted for. */
    private int listCandidates(int row) {
        int count = 0;
        for (int at = wanted.starts()[row]; at < wanted.starts()[row + 1]; at++) {
            int column = wanted.keys()[at];
            for (int entry = raters.starts()[column], end = raters.starts()[column + 1]; entry < end; entry++) {
                int rater = raters.keys()[entry];
                candidates[count] = rater;
                count += -(lastCandidateFor[rater] ^ (row + 1)) >>> 31; // 1 if it is new, without a branch
                lastCandidateFor[rater] = row + 1;
            }
        }
        return count;
    }
}
