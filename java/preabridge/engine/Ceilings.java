package preabridge.engine;

import java.util.Arrays;
import preabridge.engine.Neighbourhood.Ranked;

/**
 * For one row and every column, a number that the neighbours' weighted deviation cannot exceed. It goes down the
 * neighbours once, and each adds to the columns that it rated and that have room.
 *
 * <p>Weights and deviations are rounded to small whole numbers, so a column's three sums fit in one long, and one
 * addition does them all. From the highest bits, they are the count less k, the weights, and the weighted levels.
 */
final class Ceilings {
    /**
     * The ratings as threads share them. Columns are placed from the least rated to the most: the last fill up first,
     * and a neighbour then skips them.
     */
    static final class Table {
        /** By place: the column. */
        final int[] columns;

        private final int k;
        private final int countBits;
        private final int levelBits;
        private final int weightBits;
        private final int topLevel;
        /** Levels stand for the deviations from minus this to this. */
        private final double reach;

        private final int[] starts;
        /** By row, ascending: a rating's place, and in the low bits its deviation's level, rounded up. */
        private final int[] entries;

        Table(Rows raters, double[] means, int k, int[] wanted) {
            Ranking ranking = new Ranking(wanted.length);
            ranking.sort(Arrays.stream(wanted).mapToDouble(column -> -raters.size(column)).toArray(), 0, wanted.length);
            columns = Arrays.stream(ranking.order).map(at -> wanted[at]).toArray();
            this.k = k;
            countBits = Integer.SIZE - Integer.numberOfLeadingZeros(k);
            int spareBits = Math.max(0, Long.SIZE - 1 - 3 * countBits);
            levelBits = Math.min(spareBits / 4, Integer.numberOfLeadingZeros(wanted.length) - 1);
            weightBits = (spareBits - levelBits) / 2;
            topLevel = (1 << levelBits) - 1;

            Rows byRow = raters.transposed(columns, 0, columns.length, null);
            starts = byRow.starts();
            entries = byRow.keys();
            double[] deviations = byRow.values();
            for (int row = 0; row < byRow.count(); row++) {
                for (int at = starts[row]; at < starts[row + 1]; at++) {
                    deviations[at] -= means[row];
                }
            }
            reach = Arrays.stream(deviations).map(Math::abs).reduce(1, Math::max);
            for (int at = 0; at < entries.length; at++) {
                entries[at] = entries[at] << levelBits | (int) Math.ceil((deviations[at] / reach + 1) / 2 * topLevel);
            }
        }
    }

    private static final int FETCHED_AT_ONCE = 32;
    private static final int CACHE_LINE = 16; // in ints

    private final Table table;
    private final int weightShift;
    private final long oneNeighbour;
    private final long empty;
    /** By place. Each is negative until its column has k neighbours. */
    private final long[] sums;

    /** The deviation from one level to the next. */
    private double step;
    /** Never read. It keeps the compiler from dropping {@code fetch}. */
    private int fetched;

    Ceilings(Table table) {
        this.table = table;
        weightShift = table.levelBits + table.weightBits + table.countBits;
        oneNeighbour = 1L << Long.SIZE - 1 - table.countBits;
        empty = -table.k * oneNeighbour;
        sums = new long[table.columns.length];
    }

    void addUp(Ranked ranked) {
        Arrays.fill(sums, empty);
        double[] cosines = ranked.cosines();
        double greatest = ranked.count() > 0 ? cosines[0] : 1;
        // One of PREA's faulty similarities can be infinite, and then nothing is ruled out.
        step = Double.isFinite(greatest) ? 2 * table.reach / table.topLevel : Double.POSITIVE_INFINITY;
        double unitsInOne = ((1L << table.weightBits) - 1) / greatest;
        int open = sums.length; // from this place on, every column is full
        for (int at = 0; at < ranked.count() && open > 0; at++) {
            if (at % FETCHED_AT_ONCE == 0) {
                fetch(ranked.rows(), at, Math.min(at + FETCHED_AT_ONCE, ranked.count()));
            }
            long weight = (long) (cosines[at] * unitsInOne);
            // What rounding took off the weight counts at the top level. So does all of a weight that is shared, since
            // only PREA's sorter can tell which of equal neighbours a column takes.
            boolean isShared = at > 0 && cosines[at - 1] == cosines[at]
                    || at + 1 < ranked.count() && cosines[at + 1] == cosines[at];
            long sure = isShared ? 0 : weight;
            long fixed = oneNeighbour + (weight + 1 << weightShift) + (weight + 1 - sure) * table.topLevel;
            add(ranked.rows()[at], fixed, sure, open);
            while (open > 0 && sums[open - 1] >= 0) {
                open--;
            }
        }
    }

    /** Reads the first ratings of several rows, so that the processor waits for memory once and not for each. */
    private void fetch(int[] rows, int from, int end) {
        for (int at = from; at < end; at++) {
            int first = table.starts[rows[at]];
            int last = Math.min(first + 4 * CACHE_LINE, table.entries.length);
            for (int entry = first; entry < last; entry += CACHE_LINE) {
                fetched += table.entries[entry];
            }
        }
    }

    private void add(int row, long fixed, long perLevel, int open) {
        int[] entries = table.entries;
        int levelBits = table.levelBits;
        int topLevel = table.topLevel;
        long[] sums = this.sums;
        for (int at = table.starts[row], end = table.starts[row + 1]; at < end; at++) {
            int entry = entries[at];
            int place = entry >>> levelBits;
            if (place >= open) {
                return;
            }
            // Nothing is added to a full column, without a branch.
            sums[place] += (fixed + perLevel * (entry & topLevel)) & (sums[place] >> Long.SIZE - 1);
        }
    }

    boolean hasNeighbours(int place) {
        return sums[place] != empty;
    }

    /** It is a level higher than need be, which is far more than rounding moves the deviation itself. */
    double at(int place) {
        long levels = sums[place] & (1L << weightShift) - 1;
        long weights = (sums[place] & oneNeighbour - 1) >>> weightShift;
        return ((double) levels / weights + 1) * step - table.reach;
    }
}
