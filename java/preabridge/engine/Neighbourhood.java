package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;

/** One row's neighbours, from the most similar down, and what the best k say about a column. */
final class Neighbourhood {
    private final Rows raters;
    /** Each of their ratings, less its rater's mean. */
    private final double[] centred;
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
    private final double[] deviations;
    private final long[] present;

    private final int[] found;
    private final int[] best;

    Neighbourhood(Rows raters, double[] means, int k, AtomicBoolean stop) {
        this.raters = raters;
        centred = new double[raters.size()];
        Arrays.setAll(centred, at -> raters.values()[at] - means[raters.keys()[at]]);
        this.k = k;
        int rows = means.length;
        ranking = new Ranking(rows);
        tieOrder = new TieOrder(rows, stop);
        neighbours = new int[rows];
        cosines = new double[rows];
        places = new int[rows];
        weights = new double[rows + 1];
        deviations = new double[rows + 1];
        present = new long[rows / 64 + 1];
        found = new int[rows + 1];
        best = new int[rows + 8];
    }

    void rank(Similarities similarities, int[] candidates, int candidateCount) {
        for (int at = 0; at < count; at++) {
            places[neighbours[at]] = 0;
        }
        count = similarities.positive(candidates, candidateCount, neighbours, cosines);
        ranking.sort(cosines, 0, count);
        for (int place = 1; place <= count; place++) {
            int at = ranking.order[place - 1];
            places[neighbours[at]] = place;
            weights[place] = cosines[at];
        }
    }

    /** The weighted mean of the neighbours' centred ratings, or NaN if none rated the column. */
    double deviation(int column) {
        int rated = findRaters(column);
        int sorted = sortPlaces(rated);
        double sum = 0;
        double weight = 0;
        for (int at = 0; at < Math.min(sorted, k); at++) {
            int place = best[at];
            if (at + 1 < sorted && weights[place] == weights[best[at + 1]]) {
                return deviationUnderTies(rated);
            }
            sum += deviations[place] * weights[place];
            weight += weights[place];
        }
        return sum / weight;
    }

    /** Lists the best places found, in order, until it has more than k, and says how many. */
    private int sortPlaces(int rated) {
        for (int at = 0; at < rated; at++) {
            present[found[at] >>> 6] |= 1L << found[at];
        }
        int words = count / 64 + 1;
        int sorted = 0;
        for (int word = 0; word < words && sorted <= k; word++) {
            long bits = present[word];
            int end = sorted + Long.bitCount(bits);
            // Eight at a time, whether or not there are so many: stopping at the last is a coin toss.
            do {
                for (int step = 0; step < 8; step++) {
                    best[sorted + step] = 64 * word + Long.numberOfTrailingZeros(bits);
                    bits &= bits - 1;
                }
                sorted += 8;
            } while (bits != 0);
            sorted = end;
        }
        Arrays.fill(present, 0, words, 0);
        return sorted;
    }

    /** Lists the places of the neighbours who rated the column, in the order of their rows. */
    private int findRaters(int column) {
        int[] rows = raters.keys();
        int from = raters.starts()[column];
        int size = raters.size(column);
        for (int at = 0; at < size; at++) {
            found[at] = places[rows[from + at]];
        }
        int rated = 0;
        for (int at = 0; at < size; at++) {
            int place = found[at];
            deviations[place] = centred[from + at];
            found[rated] = place;
            rated += -place >>> 31;
        }
        return rated;
    }

    private double deviationUnderTies(int rated) {
        for (int at = 0; at < rated; at++) {
            tieOrder.set(at, ranking.firstEqual[found[at] - 1], found[at]);
        }
        tieOrder.best(rated, k);
        double sum = 0;
        double weight = 0;
        for (int at = 0; at < Math.min(rated, k); at++) {
            int place = tieOrder.tag(at);
            sum += deviations[place] * weights[place];
            weight += weights[place];
        }
        return sum / weight;
    }
}
