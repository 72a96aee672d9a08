package preabridge.engine;

import java.util.Arrays;

/** Sorts numbers from the greatest down, by radix, in buffers that one thread reuses. */
final class Ranking {
    private static final int FEW = 24;

    /** For each place, which number stands there, counted from the first one sorted. */
    final int[] order;
    /** For each place, the first place that holds the same number. */
    final int[] firstEqual;

    private final long[] keys;
    private final long[] spareKeys;
    private final int[] spareOrder;
    private final int[] buckets;

    Ranking(int most) {
        order = new int[most];
        firstEqual = new int[most];
        keys = new long[most];
        spareKeys = new long[most];
        spareOrder = new int[most];
        buckets = new int[4 * most + 1];
    }

    /** Sorts {@code count} numbers, none of them NaN, and says whether any are equal. */
    boolean sort(double[] numbers, int from, int count) {
        for (int at = 0; at < count; at++) {
            long bits = Double.doubleToRawLongBits(numbers[from + at] + 0.0); // -0.0 equals 0.0
            keys[at] = ~(bits ^ (bits >> 63 >>> 1));
            order[at] = at;
        }
        if (count > FEW) {
            distribute(0, count);
        }
        insert(count);
        boolean tied = false;
        for (int place = 0; place < count; place++) {
            if (place > 0 && keys[place] == keys[place - 1]) {
                firstEqual[place] = firstEqual[place - 1];
                tied = true;
            } else {
                firstEqual[place] = place;
            }
        }
        return tied;
    }

    /** The place after the run of equal numbers that starts at {@code first}. */
    int endOfEquals(int first, int count) {
        int end = first + 1;
        while (end < count && firstEqual[end] == first) {
            end++;
        }
        return end;
    }

    /** Leaves every key within a few places of where it belongs. */
    private void distribute(int from, int end) {
        long least = Long.MAX_VALUE;
        long greatest = Long.MIN_VALUE;
        for (int at = from; at < end; at++) {
            least = Math.min(least, keys[at]);
            greatest = Math.max(greatest, keys[at]);
        }
        if (least == greatest) {
            return;
        }
        int bits = 33 - Integer.numberOfLeadingZeros(end - from);
        int shift = Math.max(0, 64 - Long.numberOfLeadingZeros(greatest - least) - bits);
        int used = (int) ((greatest - least) >>> shift) + 1;
        Arrays.fill(buckets, 0, used, 0);
        for (int at = from; at < end; at++) {
            buckets[(int) ((keys[at] - least) >>> shift)]++;
        }
        int fullest = 0;
        for (int bucket = 0, next = from; bucket < used; bucket++) {
            int size = buckets[bucket];
            buckets[bucket] = next;
            next += size;
            fullest = Math.max(fullest, size);
        }
        System.arraycopy(keys, from, spareKeys, from, end - from);
        System.arraycopy(order, from, spareOrder, from, end - from);
        for (int at = from; at < end; at++) {
            int to = buckets[(int) ((spareKeys[at] - least) >>> shift)]++;
            keys[to] = spareKeys[at];
            order[to] = spareOrder[at];
        }
        if (fullest > FEW) {
            distributeFullBuckets(from, end, least, shift);
        }
    }

    private void distributeFullBuckets(int from, int end, long least, int shift) {
        while (from < end) {
            long bucket = (keys[from] - least) >>> shift;
            int next = from + 1;
            while (next < end && (keys[next] - least) >>> shift == bucket) {
                next++;
            }
            if (next - from > FEW) {
                distribute(from, next);
            }
            from = next;
        }
    }

    private void insert(int count) {
        for (int at = 1; at < count; at++) {
            long key = keys[at];
            if (key < keys[at - 1]) {
                int which = order[at];
                int to = at;
                do {
                    keys[to] = keys[to - 1];
                    order[to] = order[to - 1];
                } while (--to > 0 && key < keys[to - 1]);
                keys[to] = key;
                order[to] = which;
            }
        }
    }
}
