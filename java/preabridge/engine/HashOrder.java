package preabridge.engine;

import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;

/**
 * Puts each row in the order in which PREA walks it: that of a {@link HashMap} keyed by index + 1.
 * It decides the order of regsvd's updates, of random draws and of tied predictions, and how sums
 * round.
 */
final class HashOrder {
    private static final int FIRST_CAPACITY = 16;
    /** Past this, a HashMap grows early or makes the bucket a tree. Such rows go to a real one. */
    private static final int LONGEST_BUCKET = 8;

    final Rows result;

    private final Rows kept;
    private final Rows removed;
    private final int[] hashes;
    private final int[] buckets;

    /** For rows that may be filled anew, up to their present length, and arranged again. */
    HashOrder(Rows rows) {
        this(rows, noneLike(rows));
    }

    private HashOrder(Rows kept, Rows removed) {
        this.kept = kept;
        this.removed = removed;
        result = new Rows(kept.starts(), new int[kept.size()], new double[kept.size()], kept.width());
        hashes = new int[kept.longest() + removed.longest()];
        buckets = new int[capacity(hashes.length)];
    }

    /** The order of new maps that are given each row's entries in their present order. */
    static Rows of(Rows rows) {
        return of(rows, noneLike(rows));
    }

    private static Rows noneLike(Rows rows) {
        return new Rows(new int[rows.count() + 1], new int[0], new double[0], rows.width());
    }

    /** The order of maps that were given both parts, merged by key, and then lost the second. */
    static Rows of(Rows kept, Rows removed) {
        HashOrder order = new HashOrder(kept, removed);
        for (int row = 0; row < kept.count(); row++) {
            if (kept.size(row) > 0) {
                order.arrange(row);
            }
        }
        return order.result;
    }

    /** One row as a real map with that history, from index + 1 to value. */
    static Map<Integer, Double> map(Rows kept, Rows removed, int row) {
        Map<Integer, Double> map = new HashMap<>();
        int other = removed.starts()[row];
        int otherEnd = removed.starts()[row + 1];
        for (int at = kept.starts()[row]; at < kept.starts()[row + 1]; at++) {
            while (other < otherEnd && removed.keys()[other] < kept.keys()[at]) {
                map.put(removed.keys()[other++] + 1, null);
            }
            map.put(kept.keys()[at] + 1, kept.values()[at]);
        }
        while (other < otherEnd) {
            map.put(removed.keys()[other++] + 1, null);
        }
        for (int at = removed.starts()[row]; at < otherEnd; at++) {
            map.remove(removed.keys()[at] + 1);
        }
        return map;
    }

    /** Writes a map's entries into {@code rows} from {@code to} on, and gives the next position. */
    static int write(Map<Integer, Double> map, Rows rows, int to) {
        for (Map.Entry<Integer, Double> entry : map.entrySet()) {
            rows.keys()[to] = entry.getKey() - 1;
            rows.values()[to++] = entry.getValue();
        }
        return to;
    }

    /** Writes one row of the result. */
    void arrange(int row) {
        int from = kept.starts()[row];
        int end = kept.starts()[row + 1];
        int total = kept.size(row) + removed.size(row);
        if (crowds(row, total)) {
            write(map(kept, removed, row), result, from);
            return;
        }
        // A bucket keeps its entries in the order they came, so this is a stable counting sort.
        int[] keys = kept.keys();
        int mask = capacity(total) - 1;
        Arrays.fill(buckets, 0, mask + 1, 0);
        for (int at = from; at < end; at++) {
            buckets[hash(keys[at]) & mask]++;
        }
        for (int bucket = 0, next = from; bucket <= mask; bucket++) {
            int size = buckets[bucket];
            buckets[bucket] = next;
            next += size;
        }
        for (int at = from; at < end; at++) {
            int to = buckets[hash(keys[at]) & mask]++;
            result.keys()[to] = keys[at];
            result.values()[to] = kept.values()[at];
        }
    }

    /** Whether a bucket ever gets too long, at any of the capacities that the map goes through. */
    private boolean crowds(int row, int total) {
        if (total <= LONGEST_BUCKET) {
            return false;
        }
        hashInOrderOfArrival(row, total);
        // In a table of width / 8 buckets or more, there are not enough keys to crowd one.
        int last = Math.min(capacity(total), kept.width() / LONGEST_BUCKET);
        for (int capacity = FIRST_CAPACITY; capacity <= last; capacity *= 2) {
            Arrays.fill(buckets, 0, capacity, 0);
            for (int at = 0, held = Math.min(total, capacity / 4 * 3 + 1); at < held; at++) {
                if (++buckets[hashes[at] & (capacity - 1)] > LONGEST_BUCKET) {
                    return true;
                }
            }
        }
        return false;
    }

    private void hashInOrderOfArrival(int row, int total) {
        int at = kept.starts()[row];
        int other = removed.starts()[row];
        int end = kept.starts()[row + 1];
        int otherEnd = removed.starts()[row + 1];
        for (int to = 0; to < total; to++) {
            int key = at < end ? kept.keys()[at] : Integer.MAX_VALUE;
            int otherKey = other < otherEnd ? removed.keys()[other] : Integer.MAX_VALUE;
            int keptFirst = (key - otherKey) >>> 31;
            hashes[to] = hash(Math.min(key, otherKey));
            at += keptFirst;
            other += 1 - keptFirst;
        }
    }

    private static int hash(int index) {
        return (index + 1) ^ ((index + 1) >>> 16);
    }

    private static int capacity(int size) {
        int capacity = FIRST_CAPACITY;
        while (size > capacity / 4 * 3) {
            capacity *= 2;
        }
        return capacity;
    }
}
