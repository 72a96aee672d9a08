package preabridge.engine;

import java.util.Arrays;
import java.util.function.IntPredicate;

/**
 * The cosines between one active row and the other rows, equal to PREA's to the last bit: rounding
 * decides whether a cosine that should be zero makes a neighbour, and which of two equal ones wins.
 *
 * <p>PREA sums a product along the shorter row. So the products with longer rows are spread from
 * the active row's entries, through an index by column, and those with shorter rows are gathered
 * along them, one by one or in a block. Rows become active from the longest down, and the index
 * grows to match.
 */
final class Cosines implements Similarities {
    private final Rows actives;
    private final Rows others;
    private final double[] norms;
    private final int[] longestFirst;
    private final int[] turns;

    private final ProductBlock block;

    private final Rows index;
    private final int[] indexEnds;
    private int indexed;

    private final double[] products;
    private final double[] activeValues;
    private int active = -1;
    private int activeTurn;
    private double activeNorm;

    /** Each holds its rows as PREA walks them in that part. Only wanted rows that have entries get a turn. */
    Cosines(Rows actives, Rows others, IntPredicate wanted) {
        this.actives = actives;
        this.others = others;
        norms = new double[others.count()];
        Arrays.setAll(norms, row -> norm(others, row));
        longestFirst = others.longestFirst();
        turns = nonEmpty(actives == others ? longestFirst : actives.longestFirst(), wanted);
        block = new ProductBlock(actives, others, turns, longestFirst);
        index = new Rows(others.columnStarts(), new int[others.size()], new double[others.size()], others.count());
        indexEnds = index.starts().clone();
        products = new double[others.count()];
        activeValues = new double[others.width()];
    }

    private int[] nonEmpty(int[] rows, IntPredicate wanted) {
        int[] kept = new int[rows.length];
        int count = 0;
        for (int row : rows) {
            if (wanted.test(row) && actives.size(row) > 0) {
                kept[count++] = row;
            }
        }
        return Arrays.copyOf(kept, count);
    }

    @Override
    public int[] turns() {
        return turns;
    }

    @Override
    public boolean prefersAll(long ratings) {
        return ratings > others.count();
    }

    @Override
    public void activate(int turn) {
        if (active >= 0) {
            clear();
        }
        int row = turns[turn];
        active = row;
        activeTurn = turn;
        activeNorm = norm(actives, row);
        while (indexed < longestFirst.length && others.size(longestFirst[indexed]) >= actives.size(row)) {
            addToIndex(longestFirst[indexed++]);
        }
        for (int at = actives.starts()[row]; at < actives.starts()[row + 1]; at++) {
            activeValues[actives.keys()[at]] = actives.values()[at];
            spread(actives.keys()[at], actives.values()[at]);
        }
    }

    @Override
    public int positive(int[] kept, double[] cosines) {
        for (int place = 0; place < indexed; place++) {
            cosines[place] = products[longestFirst[place]];
        }
        int line = block.line(activeTurn, indexed);
        System.arraycopy(block.products, line + indexed, cosines, indexed, longestFirst.length - indexed);
        return keepPositive(longestFirst, longestFirst.length, kept, cosines);
    }

    @Override
    public int positiveAmong(int[] rows, int count, int[] kept, double[] cosines) {
        for (int at = 0; at < count; at++) {
            cosines[at] = others.size(rows[at]) >= actives.size(active) ? products[rows[at]] : gather(rows[at]);
        }
        return keepPositive(rows, count, kept, cosines);
    }

    /** {@code cosines} comes holding the products. */
    private int keepPositive(int[] rows, int count, int[] kept, double[] cosines) {
        int found = 0;
        for (int at = 0; at < count; at++) {
            double product = cosines[at];
            kept[found] = rows[at];
            cosines[found] = product;
            found += (int) (Double.doubleToRawLongBits(0.0 - product) >>> 63);
        }
        for (int at = 0; at < found; at++) {
            cosines[at] /= activeNorm * norms[kept[at]];
        }
        return found;
    }

    private void spread(int column, double value) {
        int[] rows = index.keys();
        double[] values = index.values();
        for (int at = index.starts()[column], end = indexEnds[column]; at < end; at++) {
            products[rows[at]] += value * values[at];
        }
    }

    private double gather(int row) {
        int[] columns = others.keys();
        double[] values = others.values();
        double product = 0;
        for (int at = others.starts()[row], end = others.starts()[row + 1]; at < end; at++) {
            product += values[at] * activeValues[columns[at]];
        }
        return product;
    }

    private void addToIndex(int row) {
        for (int at = others.starts()[row]; at < others.starts()[row + 1]; at++) {
            int to = indexEnds[others.keys()[at]]++;
            index.keys()[to] = row;
            index.values()[to] = others.values()[at];
        }
    }

    private void clear() {
        long touched = 0;
        for (int at = actives.starts()[active]; at < actives.starts()[active + 1]; at++) {
            int column = actives.keys()[at];
            activeValues[column] = 0;
            touched += indexEnds[column] - index.starts()[column];
        }
        if (4 * touched > products.length) {
            Arrays.fill(products, 0);
            return;
        }
        for (int at = actives.starts()[active]; at < actives.starts()[active + 1]; at++) {
            int column = actives.keys()[at];
            for (int entry = index.starts()[column]; entry < indexEnds[column]; entry++) {
                products[index.keys()[entry]] = 0;
            }
        }
    }

    private static double norm(Rows rows, int row) {
        double squares = 0;
        for (int at = rows.starts()[row]; at < rows.starts()[row + 1]; at++) {
            squares += rows.values()[at] * rows.values()[at];
        }
        return Math.sqrt(squares);
    }
}
