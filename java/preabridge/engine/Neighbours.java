package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReferenceArray;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import preabridge.Cancelled;
import preabridge.engine.Comparison.Measure;
import preabridge.engine.Neighbourhood.Ranked;

/**
 * userbased and itembased, each the transpose of the other. A row is a user in the first and an
 * item in the second. Each row ranks its neighbours once, for all of its predictions.
 */
public final class Neighbours extends Model {
    /** Rows as they are compared, the mean of each one's ratings, and that mean as pearson takes it. */
    record Side(Rows rows, double[] means, double[] centres) {}

    /** With up to this many items, their neighbours are kept once a sweep has ranked them: at most 300 MB. */
    private static final int MOST_KEPT = 5_000;

    final int k;
    final boolean ofItems;
    /** By column: the ratings that neighbours speak with. */
    final Rows raters;

    final Side actives;
    final Side others;
    /** By row, or null. Any user's list needs every item's neighbours, so without them even one list is slow. */
    final AtomicReferenceArray<Ranked> kept;

    private final Comparison comparison;

    private Neighbours(Problem problem, int k, Comparison comparison, boolean ofItems, Side actives, Side others) {
        super(problem);
        int rows = others.rows.count();
        this.k = Math.min(k, rows);
        this.comparison = comparison;
        this.ofItems = ofItems;
        this.actives = actives;
        this.others = others;
        raters = ofItems ? problem.train : problem.trainByItem();
        kept = ofItems && rows <= MOST_KEPT ? new AtomicReferenceArray<>(rows) : null;
    }

    private Neighbours(Neighbours fitted, Rows newcomers) {
        super(fitted.problem);
        k = fitted.k;
        comparison = fitted.comparison;
        ofItems = fitted.ofItems;
        actives = ofItems ? fitted.actives : activeUsers(problem, HashOrder.of(newcomers), comparison);
        others = fitted.others;
        raters = ofItems ? newcomers : fitted.raters;
        kept = fitted.kept;
    }

    public static Neighbours ofUsers(
            Problem problem, AtomicBoolean stop, int k, String measure, boolean voting, double vote, boolean mended) {
        Comparison comparison = new Comparison(measure, voting, vote, mended);
        Rows users = problem.walkedByUser();
        Side actives = activeUsers(problem, users, comparison);
        Cancelled.check(stop);
        Side others = side(users, actives.means, actives.means, comparison);
        return new Neighbours(problem, k, comparison, false, actives, others);
    }

    public static Neighbours ofItems(
            Problem problem, AtomicBoolean stop, int k, String measure, boolean voting, double vote, boolean mended) {
        Comparison comparison = new Comparison(measure, voting, vote, mended);
        Rows items = problem.walkedByItem();
        Cancelled.check(stop);
        double[] means = items.means(problem.middle());
        Side compared = side(items, means, means, comparison);
        return new Neighbours(problem, k, comparison, true, compared, compared);
    }

    /** PREA works on a copy of the active user, which it walks in another order, and which has no mean if empty. */
    private static Side activeUsers(Problem problem, Rows users, Comparison comparison) {
        Rows copies = HashOrder.of(users);
        return side(copies, users.means(problem.middle()), copies.means(Double.NaN), comparison);
    }

    /** With default voting, a row can only be centred once the other of its pair is known. */
    private static Side side(Rows rows, double[] means, double[] centres, Comparison comparison) {
        boolean centreNow = comparison.measure() == Measure.PEARSON && !comparison.voting();
        return new Side(centreNow ? HashOrder.of(rows.centred(centres)) : rows, means, centres);
    }

    Similarities similarities(IntPredicate wanted) {
        return comparison.isPlainCosine()
                ? new Cosines(actives.rows, others.rows, wanted)
                : new PairSimilarities(problem, comparison, actives, others, wanted);
    }

    double estimate(int row, double deviation) {
        return lacksEvidence(row) ? guess() : problem.clamped(actives.means[row] + deviation);
    }

    /** Default voting gives neighbours even to a row with no rating, but they are not its own. */
    boolean lacksEvidence(int row) {
        return actives.rows.size(row) == 0 && problem.bare;
    }

    /** Where no neighbour has a rating. */
    double guess() {
        return problem.withoutEvidence(problem.middle());
    }

    @Override
    public Sweep[] sweeps(Request request, int threads) {
        int[] items = IntStream.range(0, problem.train.width()).toArray();
        int[] rows = ofItems ? items : request.users;
        Ceilings.Table table = new Ceilings.Table(raters, others.means, k, ofItems ? request.users : items);
        return Sweep.sharing(rows, threads, share -> new NeighbourSweep(this, request, share, table));
    }

    @Override
    public Model forUsers(Rows ratings) {
        return new Neighbours(this, ratings);
    }

    @Override
    public Predictions predict(Rows pairs, AtomicBoolean stop) {
        return new Query(ofItems ? problem.positionsByItem(pairs) : pairs.numbered(), stop).answer();
    }

    /** The working space of one call. */
    private final class Query {
        /** By row: the pairs, with their positions as values. */
        private final Rows wanted;

        private final AtomicBoolean stop;
        private final Similarities similarities;
        private final Neighbourhood neighbourhood;
        private final int[] candidates = new int[others.rows.count() + 1];
        /** By row: the last row whose candidate it was, counted from 1. */
        private final int[] lastCandidateFor = new int[others.rows.count()];

        Query(Rows wanted, AtomicBoolean stop) {
            this.wanted = wanted;
            this.stop = stop;
            similarities = similarities(row -> wanted.size(row) > 0);
            neighbourhood = new Neighbourhood(raters, others.means, k, stop);
        }

        Predictions answer() {
            double[] values = new double[wanted.size()];
            Arrays.fill(values, guess());
            int fallbacks = values.length;
            for (int turn = 0; turn < similarities.turns().length; turn++) {
                int row = similarities.turns()[turn];
                Cancelled.check(stop);
                similarities.activate(turn);
                rankNeighbours(row);
                fallbacks -= fill(row, values);
            }
            return new Predictions(values, fallbacks);
        }

        /** Fills in the row's values that some neighbour speaks to, and says how many they are. */
        private int fill(int row, double[] values) {
            int filled = 0;
            for (int at = wanted.starts()[row]; at < wanted.starts()[row + 1]; at++) {
                double deviation = neighbourhood.deviation(wanted.keys()[at]);
                if (!Double.isNaN(deviation)) {
                    values[(int) wanted.values()[at]] = estimate(row, deviation);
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
            if (similarities.prefersAll(visits)) {
                neighbourhood.rank(similarities::positive);
            } else {
                int count = listCandidates(row);
                neighbourhood.rank((rows, found) -> similarities.positiveAmong(candidates, count, rows, found));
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
