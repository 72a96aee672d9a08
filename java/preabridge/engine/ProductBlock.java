package preabridge.engine;

import java.util.Arrays;

/**
 * The products of a few rows, next in turn to be active, with all shorter rows. One walk along each
 * shorter row serves them all, and meets only the entries that they share with it.
 */
final class ProductBlock {
    private static final int MOST_ROWS = 256;
    private static final int MOST_PRODUCTS = 1 << 21;

    private final Rows actives;
    private final Rows others;
    private final int[] turns;
    private final int[] longestFirst;
    private final int height;
    /** A line for each of the block's rows, in the order of {@code longestFirst}. */
    final double[] products;

    /** The block's rows. Later blocks have shorter ones, and reuse its room: new arrays would swell the heap. */
    private Rows byColumn;

    private int firstTurn;
    private int endTurn;

    ProductBlock(Rows actives, Rows others, int[] turns, int[] longestFirst) {
        this.actives = actives;
        this.others = others;
        this.turns = turns;
        this.longestFirst = longestFirst;
        height = Math.max(1, Math.min(MOST_ROWS, MOST_PRODUCTS / others.count()));
        products = new double[height * others.count()];
    }

    /** Where this turn's line starts. It is filled from {@code firstShorter} on. */
    int line(int turn, int firstShorter) {
        if (turn >= endTurn) {
            firstTurn = turn;
            endTurn = Math.min(turn + height, turns.length);
            byColumn = actives.transposed(turns, firstTurn, endTurn, byColumn);
            fill(firstShorter);
        }
        return (turn - firstTurn) * others.count();
    }

    private void fill(int firstShorter) {
        Arrays.fill(products, 0);
        int[] starts = byColumn.starts();
        int[] lines = byColumn.keys();
        double[] values = byColumn.values();
        for (int entry = 0; entry < byColumn.size(); entry++) {
            lines[entry] *= others.count();
        }
        for (int place = firstShorter; place < longestFirst.length; place++) {
            int row = longestFirst[place];
            for (int at = others.starts()[row]; at < others.starts()[row + 1]; at++) {
                int column = others.keys()[at];
                double value = others.values()[at];
                for (int entry = starts[column], end = starts[column + 1]; entry < end; entry++) {
                    products[lines[entry] + place] += value * values[entry];
                }
            }
        }
    }
}
