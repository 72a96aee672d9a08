package preabridge.engine;

import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/**
 * Leaves ties as PREA's sorter does: a quicksort that pivots on the first entry and swaps the
 * strictly better ones to the front. Entries are a rank (less is better) and a tag to know them by.
 */
final class TieOrder {
    private static final long RANK = -1L << 32;
    /** PREA cuts a list down to this many times k before it sorts for the best k. */
    private static final long SHORTLIST = 10;

    private final long[] entries;
    private final AtomicBoolean stop;

    TieOrder(int most, AtomicBoolean stop) {
        entries = new long[most];
        this.stop = stop;
    }

    void set(int place, int rank, int tag) {
        entries[place] = (long) rank << 32 | tag;
    }

    int tag(int place) {
        return (int) entries[place];
    }

    void sort(int count) {
        sort(0, count - 1, count);
    }

    /** Settles the first k places only. */
    void best(int count, int k) {
        int first = 0;
        int last = count - 1;
        while (last > SHORTLIST * k) {
            int pivot = partition(first, last);
            if (pivot < k) {
                first = pivot + 1;
            } else {
                last = pivot;
            }
        }
        sort(0, last, k);
    }

    private void sort(int first, int last, int places) {
        while (first < last && first < places) {
            int pivot = partition(first, last);
            // Nothing after the pivot beats it, so its equals at the front would move nothing.
            int rest = pivot + 1;
            while (rest <= last && (entries[rest] & RANK) == (entries[pivot] & RANK)) {
                rest++;
            }
            // Recursing into the shorter side bounds the depth.
            if (pivot - first < last - rest) {
                sort(first, pivot - 1, places);
                first = rest;
            } else {
                sort(rest, last, places);
                last = pivot - 1;
            }
        }
    }

    private int partition(int first, int last) {
        Cancelled.check(stop);
        long pivot = entries[first];
        long bar = pivot & RANK;
        int edge = first;
        for (int at = first + 1; at <= last; at++) {
            // Without a branch, which would be a coin toss: a worse entry swaps with itself.
            long entry = entries[at];
            int better = (int) ((entry - bar) >> 63);
            edge -= better;
            int other = at + ((edge - at) & better);
            entries[at] = entries[other];
            entries[other] = entry;
        }
        entries[first] = entries[edge];
        entries[edge] = pivot;
        return edge;
    }
}
