package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;

/** One row's neighbours, from the most similar down, and what the best k say about a column. */
final class Neighbourhood {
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
    private final double[] deviations;
    private final long[] present;

    private final int[] found;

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
        deviations = new double[rows + 1];
        present = new long[rows / 64 + 1];
        found = new int[rows + 1];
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
        for (int at = 0; at < rated; at++) {
            present[found[at] >>> 6] |= 1L << found[at];
        }
        double sum = 0;
        double weight = 0;
        double last = 0;
        int taken = 0;
        boolean tied = false;
        int words = count / 64 + 1;
        for (int word = 0; word < words && taken <= k; word++) {
            for (long bits = present[word]; bits != 0; bits &= bits - 1) {
                int place = 64 * word + Long.numberOfTrailingZeros(bits);
                if (weights[place] == last) {
                    tied = true;
                }
                if (++taken > k) {
                    break;
                }
                last = weights[place];
                sum += deviations[place] * last;
                weight += last;
            }
        }
        Arrays.fill(present, 0, words, 0);
        return tied ? deviationUnderTies(rated) : sum / weight;
    }

    /** Lists the places of the neighbours who rated the column, in the order of their rows. */
    private int findRaters(int column) {
        int[] rows = raters.keys();
        double[] ratings = raters.values();
        int rated = 0;
        for (int at = raters.starts()[column], end = raters.starts()[column + 1]; at < end; at++) {
            int place = places[rows[at]];
            deviations[place] = ratings[at] - means[rows[at]];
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
