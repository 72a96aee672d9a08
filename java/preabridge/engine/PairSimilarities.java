package preabridge.engine;

import java.util.Arrays;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import preabridge.engine.Neighbours.Side;

/**
 * The similarities that are worked out a pair at a time: msd, mad, invuserfreq, and any with default voting. Many are
 * equal but for rounding, which then picks the neighbours, so every sum runs in PREA's order.
 */
final class PairSimilarities implements Similarities {
    /** A mended correlation is rounded to this, or rounding errors would make a neighbour of one that is 0. */
    private static final double GRAIN = 0x1p-40;

    private final Comparison comparison;
    private final Side actives;
    private final Side others;
    private final int[] turns;
    private final int[] everyRow;
    /** By column: its weight in invuserfreq. */
    private final double[] rarities;

    private final WalkedRow active;
    private final WalkedRow other;
    private final WalkedRow activeWithVotes;
    private final WalkedRow otherWithVotes;
    // For what a measure makes of the two rows.
    private final WalkedRow spare;
    private final WalkedRow otherSpare;

    private int activeRow;

    PairSimilarities(Problem problem, Comparison comparison, Side actives, Side others, IntPredicate wanted) {
        this.comparison = comparison;
        this.actives = actives;
        this.others = others;
        turns = IntStream.range(0, actives.rows().count()).filter(wanted).toArray();
        everyRow = IntStream.range(0, others.rows().count()).toArray();
        // PREA counts users for each item, even where the columns are users.
        rarities = comparison.mended() ? rarities(others.rows(), false) : rarities(problem.train, true);
        int width = others.rows().width();
        active = new WalkedRow(width);
        other = new WalkedRow(width);
        activeWithVotes = new WalkedRow(width);
        otherWithVotes = new WalkedRow(width);
        spare = new WalkedRow(width);
        otherSpare = new WalkedRow(width);
    }

    /** A column that is empty has no weight. Only a new user can have rated one. */
    private static double[] rarities(Rows rows, boolean roundedDown) {
        int[] starts = rows.columnStarts();
        double[] rarities = new double[rows.width()];
        Arrays.setAll(rarities, column -> {
            int count = starts[column + 1] - starts[column];
            return count == 0 ? 0 : Math.log(roundedDown ? rows.count() / count : (double) rows.count() / count);
        });
        return rarities;
    }

    @Override
    public int[] turns() {
        return turns;
    }

    @Override
    public void activate(int turn) {
        activeRow = turns[turn];
        active.load(actives.rows(), activeRow);
    }

    @Override
    public int positive(int[] kept, double[] similarities) {
        return positiveAmong(everyRow, everyRow.length, kept, similarities);
    }

    @Override
    public int positiveAmong(int[] rows, int count, int[] kept, double[] similarities) {
        int found = 0;
        for (int at = 0; at < count; at++) {
            kept[found] = rows[at];
            similarities[found] = similarity(rows[at]);
            found += similarities[found] > 0 ? 1 : 0;
        }
        return found;
    }

    @Override
    public boolean prefersAll(long ratings) {
        return false;
    }

    /** NaN where there is nothing to go on. */
    private double similarity(int row) {
        other.load(others.rows(), row);
        WalkedRow one = comparison.voting() ? activeWithVotes : active;
        WalkedRow two = comparison.voting() ? otherWithVotes : other;
        if (comparison.voting()) {
            castVotes();
        }
        boolean mended = comparison.mended();
        return switch (comparison.measure()) {
            case PEARSON -> cosine(
                    centred(one, actives.centres()[activeRow], spare), centred(two, others.centres()[row], otherSpare));
            case COSINE -> cosine(one, two);
            case MSD -> mended ? closeness(one, two, true) : mean(squared(disagreements(one, two)));
            case MAD -> mended ? closeness(one, two, false) : mean(disagreements(one, two));
            case INVUSERFREQ -> mended ? weightedCorrelation(one, two) : faultyCorrelation(one, two);
        };
    }

    private void castVotes() {
        activeWithVotes.clear();
        otherWithVotes.clear();
        for (int at = 0; at < active.size; at++) {
            activeWithVotes.add(active.keys[at], active.values[at]);
            otherWithVotes.add(active.keys[at], other.byKey[active.keys[at]] == 0 ? comparison.vote() : 0);
        }
        for (int at = 0; at < other.size; at++) {
            activeWithVotes.add(other.keys[at], active.byKey[other.keys[at]] == 0 ? comparison.vote() : 0);
            otherWithVotes.add(other.keys[at], other.values[at]);
        }
        activeWithVotes.close();
        otherWithVotes.close();
    }

    private static WalkedRow centred(WalkedRow row, double centre, WalkedRow result) {
        result.clear();
        for (int at = 0; at < row.size; at++) {
            result.add(row.keys[at], row.values[at] - centre);
        }
        result.close();
        return result;
    }

    private static double cosine(WalkedRow one, WalkedRow two) {
        double product = one.size <= two.size ? one.product(two) : two.product(one);
        return product / (Math.sqrt(one.product(one)) * Math.sqrt(two.product(two)));
    }

    /** The differences in the columns that both have, but for those that are 0. */
    private WalkedRow disagreements(WalkedRow one, WalkedRow two) {
        WalkedRow shorter = one.size <= two.size ? one : two;
        WalkedRow longer = shorter == one ? two : one;
        spare.clear();
        for (int at = 0; at < shorter.size; at++) {
            double rating = longer.byKey[shorter.keys[at]];
            spare.add(shorter.keys[at], rating == 0 ? 0 : shorter.values[at] - rating);
        }
        spare.close();
        return spare;
    }

    private WalkedRow squared(WalkedRow row) {
        otherSpare.clear();
        for (int at = 0; at < row.size; at++) {
            otherSpare.add(row.keys[at], row.values[at] * row.values[at]);
        }
        otherSpare.close();
        return otherSpare;
    }

    private static double mean(WalkedRow differences) {
        return differences.absoluteSum() / differences.size;
    }

    /** 1 / (1 + the distance), over all the columns that both have. */
    private static double closeness(WalkedRow one, WalkedRow two, boolean squared) {
        double sum = 0;
        int shared = 0;
        for (int at = 0; at < two.size; at++) {
            double rating = one.byKey[two.keys[at]];
            if (rating != 0) {
                double gap = Math.abs(rating - two.values[at]);
                sum += squared ? gap * gap : gap;
                shared++;
            }
        }
        return 1 / (1 + sum / shared);
    }

    /** PREA's invuserfreq. Its second variance holds the products, and neither is scaled by the total weight. */
    private double faultyCorrelation(WalkedRow one, WalkedRow two) {
        WalkedRow columns = disagreements(one, two);
        Moments sums = new Moments();
        for (int at = 0; at < columns.size; at++) {
            int column = columns.keys[at];
            sums.add(rarities[column], one.byKey[column], two.byKey[column]);
        }
        double spreads = sums.weight * (sums.xx - sums.x * sums.x) * (sums.xy - sums.y * sums.y);
        return sums.covariance() / Math.sqrt(spreads);
    }

    /** Breese, Heckerman and Kadie's (1998), over all the columns that both have. */
    private double weightedCorrelation(WalkedRow one, WalkedRow two) {
        Moments sums = new Moments();
        int origin = -1; // ratings are counted from this column's, so that a row of equal ones varies by exactly 0
        for (int at = 0; at < two.size; at++) {
            int column = two.keys[at];
            if (one.byKey[column] != 0 && rarities[column] > 0) {
                origin = origin < 0 ? column : origin;
                sums.add(rarities[column], one.byKey[column] - one.byKey[origin], two.values[at] - two.byKey[origin]);
            }
        }
        double spreads = (sums.weight * sums.xx - sums.x * sums.x) * (sums.weight * sums.yy - sums.y * sums.y);
        return Math.rint(sums.covariance() / Math.sqrt(spreads) / GRAIN) * GRAIN;
    }

    /** Weighted sums of two series, of their squares and of their products. */
    private static final class Moments {
        double weight;
        double x;
        double y;
        double xx;
        double yy;
        double xy;

        void add(double by, double first, double second) {
            weight += by;
            x += by * first;
            y += by * second;
            xx += by * first * first;
            yy += by * second * second;
            xy += by * first * second;
        }

        /** Times the square of the total weight. */
        double covariance() {
            return weight * xy - x * y;
        }
    }
}
