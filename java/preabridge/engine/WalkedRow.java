package preabridge.engine;

/** A row that is filled again and again, and read by key or in the order in which PREA would walk it. */
final class WalkedRow {
    /** The entries, up to {@code size}. They are there once {@code close} has been called. */
    final int[] keys;

    final double[] values;
    /** 0 where there is no entry. */
    final double[] byKey;

    int size;

    private final Rows arrived;
    private final HashOrder order;

    WalkedRow(int width) {
        arrived = new Rows(new int[] {0, width}, new int[width + 1], new double[width + 1], width);
        order = new HashOrder(arrived);
        keys = order.result.keys();
        values = order.result.values();
        byKey = new double[width];
    }

    void clear() {
        for (int at = 0; at < size; at++) {
            byKey[keys[at]] = 0;
        }
        size = 0;
    }

    /** Takes a row that is in PREA's order already. */
    void load(Rows rows, int row) {
        clear();
        size = rows.size(row);
        System.arraycopy(rows.keys(), rows.starts()[row], keys, 0, size);
        System.arraycopy(rows.values(), rows.starts()[row], values, 0, size);
        for (int at = 0; at < size; at++) {
            byKey[keys[at]] = values[at];
        }
    }

    /** The key must be new. A value of 0 is left out, as it is in PREA. */
    void add(int key, double value) {
        if (value != 0) {
            arrived.keys()[size] = key;
            arrived.values()[size++] = value;
            byKey[key] = value;
        }
    }

    void close() {
        arrived.starts()[1] = size;
        order.arrange(0);
    }

    /** Summed along this row. */
    double product(WalkedRow other) {
        double sum = 0;
        for (int at = 0; at < size; at++) {
            sum += values[at] * other.byKey[keys[at]];
        }
        return sum;
    }

    double absoluteSum() {
        double sum = 0;
        for (int at = 0; at < size; at++) {
            sum += Math.abs(values[at]);
        }
        return sum;
    }
}
