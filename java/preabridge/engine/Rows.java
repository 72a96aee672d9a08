package preabridge.engine;

import java.util.Arrays;

/**
 * A sparse matrix: row r holds the entries from {@code starts[r]} up to {@code starts[r + 1]}, and
 * every key is less than {@code width}. The arrays are never changed, so threads may share them.
 */
public record Rows(int[] starts, int[] keys, double[] values, int width) {
    int count() {
        return starts.length - 1;
    }

    int size() {
        return starts[count()];
    }

    int size(int row) {
        return starts[row + 1] - starts[row];
    }

    int longest() {
        int longest = 0;
        for (int row = 0; row < count(); row++) {
            longest = Math.max(longest, size(row));
        }
        return longest;
    }

    double sum(int row) {
        double sum = 0;
        for (int at = starts[row]; at < starts[row + 1]; at++) {
            sum += values[at];
        }
        return sum;
    }

    double mean() {
        double sum = 0;
        for (int row = 0; row < count(); row++) {
            sum += sum(row);
        }
        return sum / size();
    }

    double[] means(double whereEmpty) {
        double[] means = new double[count()];
        for (int row = 0; row < means.length; row++) {
            means[row] = size(row) == 0 ? whereEmpty : sum(row) / size(row);
        }
        return means;
    }

    /** The same entries with their positions as values, so that a reordered copy leads back here. */
    Rows numbered() {
        double[] positions = new double[size()];
        for (int at = 0; at < positions.length; at++) {
            positions[at] = at;
        }
        return new Rows(starts, keys, positions, width);
    }

    /** The values of a numbered matrix. */
    int[] positions() {
        int[] positions = new int[size()];
        for (int at = 0; at < positions.length; at++) {
            positions[at] = (int) values[at];
        }
        return positions;
    }

    /** Where each row of the transpose starts. */
    int[] columnStarts() {
        int[] columnStarts = new int[width + 1];
        for (int at = 0, end = size(); at < end; at++) {
            columnStarts[keys[at] + 1]++;
        }
        for (int column = 0; column < width; column++) {
            columnStarts[column + 1] += columnStarts[column];
        }
        return columnStarts;
    }

    /** The transpose, with each row's keys ascending. */
    Rows transposed() {
        Rows result = new Rows(columnStarts(), new int[size()], new double[size()], count());
        int[] next = result.starts.clone();
        for (int row = 0; row < count(); row++) {
            for (int at = starts[row]; at < starts[row + 1]; at++) {
                int to = next[keys[at]]++;
                result.keys[to] = row;
                result.values[to] = values[at];
            }
        }
        return result;
    }

    /**
     * The transpose of the rows listed from one place up to another. Unless {@code spare} is null, it writes over that
     * one's entries, which must be enough.
     */
    Rows transposed(int[] listed, int from, int end, Rows spare) {
        int[] columnStarts = new int[width + 1];
        for (int place = from; place < end; place++) {
            for (int at = starts[listed[place]]; at < starts[listed[place] + 1]; at++) {
                columnStarts[keys[at] + 1]++;
            }
        }
        for (int column = 0; column < width; column++) {
            columnStarts[column + 1] += columnStarts[column];
        }
        int size = columnStarts[width];
        Rows result = spare == null
                ? new Rows(columnStarts, new int[size], new double[size], end - from)
                : new Rows(columnStarts, spare.keys, spare.values, end - from);
        int[] next = columnStarts.clone();
        for (int place = from; place < end; place++) {
            for (int at = starts[listed[place]]; at < starts[listed[place] + 1]; at++) {
                int to = next[keys[at]]++;
                result.keys[to] = place - from;
                result.values[to] = values[at];
            }
        }
        return result;
    }

    /** Each row less its centre. An entry that comes to zero is left out, as it is in PREA. */
    Rows centred(double[] centres) {
        Rows result = new Rows(new int[starts.length], new int[size()], new double[size()], width);
        int to = 0;
        for (int row = 0; row < count(); row++) {
            for (int at = starts[row]; at < starts[row + 1]; at++) {
                result.keys[to] = keys[at];
                result.values[to] = values[at] - centres[row];
                to += values[at] == centres[row] ? 0 : 1;
            }
            result.starts[row + 1] = to;
        }
        return result;
    }

    /** The rows' numbers, from the longest row to the shortest. */
    int[] longestFirst() {
        double[] sizes = new double[count()];
        Arrays.setAll(sizes, this::size);
        Ranking ranking = new Ranking(count());
        ranking.sort(sizes, 0, count());
        return ranking.order;
    }
}
