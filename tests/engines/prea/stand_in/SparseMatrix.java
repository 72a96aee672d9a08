package prea.data.structure;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;

/** A stand-in, like every class in this folder: the names that the bridge calls, with the least behind them. */
public class SparseMatrix {
    public interface Row {
        int[] indexList();
    }

    public final Map<List<Integer>, Double> cells = new ConcurrentHashMap<>();
    private final int[] shape;

    public SparseMatrix(int rows, int columns) {
        shape = new int[] {rows, columns};
    }

    public int[] length() {
        return shape;
    }

    public int itemCount() {
        return cells.size();
    }

    public Row getRowRef(int row) {
        return () -> {
            int[] columns = IntStream.range(0, shape[1]).filter(column -> getValue(row, column) != 0).toArray();
            return columns.length == 0 ? null : columns;
        };
    }

    public double getValue(int row, int column) {
        return cells.getOrDefault(List.of(row, column), 0.0);
    }

    public void setValue(int row, int column, double value) {
        cells.compute(List.of(row, column), (cell, old) -> value == 0 ? null : value);
    }
}
