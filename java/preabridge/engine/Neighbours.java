package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.UnaryOperator;
import preabridge.Cancelled;

/**
 * userbased and itembased, each the transpose of the other. A row is a user in the first and an
 * item in the second. Each row ranks its neighbours once, for all of its predictions.
 */
public final class Neighbours extends Model {
    private final int k;
    /** From pairs by user to their positions by row. */
    private final UnaryOperator<Rows> byRow;

    private final Rows raters;
    private final double[] means;
    private final Rows actives;
    private final Rows others;

    private Neighbours(
            Problem problem, int k, UnaryOperator<Rows> byRow, Rows raters, double[] means, Rows actives, Rows others) {
        super(problem);
        this.k = Math.min(k, means.length);
        this.byRow = byRow;
        this.raters = raters;
        this.means = means;
        this.actives = actives;
        this.others = others;
    }

    public static Neighbours ofUsers(Problem problem, AtomicBoolean stop, int k, boolean pearson) {
        Rows users = problem.walkedByUser();
        // PREA works on a copy of the active user, which it walks in another order.
        Rows copies = HashOrder.of(users);
        Cancelled.check(stop);
        Rows actives = pearson ? centred(copies) : copies;
        Rows others = pearson ? centred(users) : users;
        double[] means = users.means(problem.middle());
        return new Neighbours(problem, k, Rows::numbered, problem.trainByItem(), means, actives, others);
    }

    public static Neighbours ofItems(Problem problem, AtomicBoolean stop, int k, boolean pearson) {
        Rows items = problem.walkedByItem();
        Cancelled.check(stop);
        Rows compared = pearson ? centred(items) : items;
        double[] means = items.means(problem.middle());
        return new Neighbours(problem, k, problem::positionsByItem, problem.train, means, compared, compared);
    }

    private static Rows centred(Rows rows) {
        return HashOrder.of(rows.centred(rows.means(0)));
    }

    @Override
    public Predictions predict(Rows pairs, AtomicBoolean stop) {
        return new Query(byRow.apply(pairs), stop).answer();
    }

    /** The working space of one call. */
    private final class Query {
        private final Rows wanted;
        private final AtomicBoolean stop;
        private final Similarities similarities = new Similarities(actives, others);
        private final Neighbourhood neighbourhood;
        private final int[] candidates = new int[means.length + 1];
        /** By row: the last row whose candidate it was, counted from 1. */
        private final int[] lastCandidateFor = new int[means.length];

        Query(Rows wanted, AtomicBoolean stop) {
            this.wanted = wanted;
            this.stop = stop;
            neighbourhood = new Neighbourhood(raters, means, k, stop);
        }

        Predictions answer() {
            double[] values = new double[wanted.size()];
            Arrays.fill(values, problem.middle());
            int fallbacks = values.length;
            for (int turn = 0; turn < means.length; turn++) {
                int row = similarities.turns[turn];
                Cancelled.check(stop);
                if (wanted.size(row) > 0 && !similarities.isEmpty(row)) {
                    similarities.activate(turn);
                    rankNeighbours(row);
                    fallbacks -= estimate(row, values);
                }
            }
            return new Predictions(values, fallbacks);
        }

        /** Fills in the row's values that some neighbour speaks to, and says how many they are. */
        private int estimate(int row, double[] values) {
            int filled = 0;
            for (int at = wanted.starts()[row]; at < wanted.starts()[row + 1]; at++) {
                double deviation = neighbourhood.deviation(wanted.keys()[at]);
                if (!Double.isNaN(deviation)) {
                    double estimate = means[row] + deviation;
                    values[(int) wanted.values()[at]] = Math.max(problem.low, Math.min(problem.high, estimate));
                    filled++;
                }
            }
            return filled;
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
}
