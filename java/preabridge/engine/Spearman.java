package preabridge.engine;

/**
 * The expected Spearman distance, from 0 to 1, between two users' orders of all the items. A user's row holds the
 * positions of the items that they rated, from 0 for the best to 1 for the worst. The rest stand in the middle.
 */
final class Spearman {
    static final double MIDDLE = 0.5;

    private final int items;

    Spearman(int items) {
        this.items = items;
    }

    /** From the sum, over the items that both rated, of the product of their offsets from the middle. */
    double fromCovariance(double covariance) {
        return items == 1 ? 0 : MIDDLE - covariance * (6.0 * (items + 1) / (items * (items - 1.0)));
    }

    /**
     * Between a row of each, whose keys ascend. It rounds as PREA does, since that decides which of the many users who
     * share no item are neighbours.
     */
    double between(Rows ones, int one, Rows others, int other) {
        int at = ones.starts()[one];
        int end = ones.starts()[one + 1];
        int otherAt = others.starts()[other];
        int otherEnd = others.starts()[other + 1];
        double products = 0;
        int unrated = items;
        while (at < end && otherAt < otherEnd) {
            int gap = ones.keys()[at] - others.keys()[otherAt];
            // Whether each has the lesser item, as 1 or 0: a branch would be a coin toss.
            int rated = (gap - 1) >>> 31;
            int otherRated = ~gap >>> 31;
            products += position(ones.values()[at], rated) * position(others.values()[otherAt], otherRated);
            at += rated;
            otherAt += otherRated;
            unrated--;
        }
        products += (sum(ones.values(), at, end) + sum(others.values(), otherAt, otherEnd)) * MIDDLE;
        unrated -= end - at + otherEnd - otherAt;
        products += unrated * MIDDLE * MIDDLE;
        return items == 1 ? 0 : (2.0 * items + 1) / (items - 1) - products * 6 * (items + 1) / (items * (items - 1.0));
    }

    private static double position(double ifRated, int rated) {
        long middle = Double.doubleToRawLongBits(MIDDLE);
        return Double.longBitsToDouble(middle ^ (middle ^ Double.doubleToRawLongBits(ifRated)) & -rated);
    }

    private static double sum(double[] values, int from, int end) {
        double sum = 0;
        for (int at = from; at < end; at++) {
            sum += values[at];
        }
        return sum;
    }
}
