package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.ToIntBiFunction;

/** One row's neighbours, from the most similar down, and what the best k say about a column. */
final class Neighbourhood {
    record Ranked(int[] rows, double[] cosines, int count) {
        Ranked copy() {
            return new Ranked(Arrays.copyOf(rows, count), Arrays.copyOf(cosines, count), count);
        }
    }

    private final Rows raters;
    private final double[] means;
    private final int k;
    private final Ranking ranking;
    private final TieOrder tieOrder;

    private final int[] neighbours;
    private final double[] cosines;
    private int count;

    /** By row: its place among the neighbours, counted from 1, or 0 if it is not one. */
    private final int[] places;
    // By place.
    private final double[] weights;
    private final double[] ratings;
    private final double[] centres;
    /** A bit for each place. */
    private final long[] rated;

    private final int[] best;

    Neighbourhood(Rows raters, double[] means, int k, AtomicBoolean stop) {
        this.raters = raters;
        this.means = means;
        this.k = k;
        int rows = means.length;
        ranking = new Ranking(rows);
        tieOrder = new TieOrder(rows, stop);
        neighbours = new int[rows];
        cosines = new double[rows];
        places = new int[rows];
        weights = new double[rows + 1];
        ratings = new double[rows + 1];
        centres = new double[rows + 1];
        rated = new long[rows / 64 + 1];
        best = new int[rows + 8];
    }

    /** {@code finder} lists the neighbours and their cosines, and says how many they are. */
    void rank(ToIntBiFunction<int[], double[]> finder) {
        forget();
        count = finder.applyAsInt(neighbours, cosines);
        ranking.sort(cosines, 0, count);
        for (int place = 1; place <= count; place++) {
            int at = ranking.order[place - 1];
            places[neighbours[at]] = place;
            weights[place] = cosines[at];
            centres[place] = means[neighbours[at]];
        }
    }

    /** Lists the neighbours in the arrays given. */
    Ranked ranked(int[] rows, double[] theirCosines) {
        for (int at = 0; at < count; at++) {
            rows[at] = neighbours[ranking.order[at]];
        }
        System.arraycopy(weights, 1, theirCosines, 0, count);
        return new Ranked(rows, theirCosines, count);
    }

    /** As {@code rank} left it when it gave these, with no sorting. */
    void restore(Ranked ranked) {
        forget();
        count = ranked.count;
        System.arraycopy(ranked.rows, 0, neighbours, 0, count);
        System.arraycopy(ranked.cosines, 0, weights, 1, count);
        for (int at = 0; at < count; at++) {
            places[neighbours[at]] = at + 1;
            centres[at + 1] = means[neighbours[at]];
            ranking.firstEqual[at] = at > 0 && weights[at] == weights[at + 1] ? ranking.firstEqual[at - 1] : at;
        }
    }

    private void forget() {
        for (int at = 0; at < count; at++) {
            places[neighbours[at]] = 0;
        }
    }

    /** The weighted mean of the neighbours' centred ratings, or NaN if none rated the column. */
    double deviation(int column) {
        int[] rows = raters.keys();
        double[] values = raters.values();
        for (int at = raters.starts()[column], end = raters.starts()[column + 1]; at < end; at++) {
            int place = places[rows[at]];
            ratings[place] = values[at];
            rated[place >>> 6] |= 1L << place;
        }
        rated[0] &= ~1L;
        int listed = listBest();
        double sum = 0;
        double weight = 0;
        double last = Double.POSITIVE_INFINITY;
        for (int at = 0, taken = Math.min(listed, k); at < taken; at++) {
            int place = best[at];
            if (weights[place] >= last) {
                return deviationUnderTies(column);
            }
            last = weights[place];
            sum += (ratings[place] - centres[place]) * last;
            weight += last;
        }
        return listed > k && weights[best[k]] == last ? deviationUnderTies(column) : sum / weight;
    }

    /** Lists the places marked as rated, in order, until it has more than k. It clears the marks. */
    private int listBest() {
        int words = count / 64 + 1;
        int listed = 0;
        for (int word = 0; word < words && listed <= k; word++) {
            long bits = rated[word];
            int end = listed + Long.bitCount(bits);
            // Eight at a time, whether or not there are so many: stopping at the last is a coin toss.
            do {
                for (int step = 0; step < 8; step++) {
                    best[listed + step] = 64 * word + Long.numberOfTrailingZeros(bits);
                    bits &= bits - 1;
                }
                listed += 8;
            } while (bits != 0);
            listed = end;
        }
        Arrays.fill(rated, 0, words, 0);
        return listed;
    }

    private double deviationUnderTies(int column) {
        int found = 0;
        for (int at = raters.starts()[column]; at < raters.starts()[column + 1]; at++) {
            int place = places[raters.keys()[at]];
            if (place > 0) {
                tieOrder.set(found++, ranking.firstEqual[place - 1], place);
            }
        }
        tieOrder.best(found, k);
        double sum = 0;
        double weight = 0;
        for (int at = 0; at < Math.min(found, k); at++) {
            int place = tieOrder.tag(at);
            sum += (ratings[place] - centres[place]) * weights[place];
            weight += weights[place];
        }
        return sum / weight;
    }
}
