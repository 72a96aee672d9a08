package preabridge.engine;

import java.util.Arrays;

/** How often one user gave each whole rating, and so where a rating stands in their order. Level 0 is the lowest. */
final class RatingTally {
    final int[] counts;

    private final int low;
    /** By level: how many ratings are higher. */
    private final int[] above;

    private int total;

    RatingTally(int low, int high) {
        this.low = low;
        counts = new int[high - low + 1];
        above = new int[counts.length];
    }

    int level(double rating) {
        return (int) rating - low;
    }

    void count(Rows ratings, int user) {
        Arrays.fill(counts, 0);
        for (int at = ratings.starts()[user]; at < ratings.starts()[user + 1]; at++) {
            counts[level(ratings.values()[at])]++;
        }
        total = 0;
        for (int level = counts.length - 1; level >= 0; level--) {
            above[level] = total;
            total += counts[level];
        }
    }

    /** From 0 for the best to 1 for the worst. Equal ratings share their mean rank. */
    double position(int level) {
        return (above[level] + (counts[level] + 1) / 2.0) / (total + 1);
    }

    /** The same, had the user given one more rating. */
    double position(int level, int added) {
        return (above[level] + (counts[level] + 2 + Integer.signum(added - level)) / 2.0) / (total + 2);
    }
}
