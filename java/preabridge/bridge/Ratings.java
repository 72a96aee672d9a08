package preabridge.bridge;

import java.util.Arrays;
import java.util.stream.IntStream;

/** Ratings in (user, item) order. Users and items are counted from 1, as in PREA. */
public record Ratings(int[] users, int[] items, double[] values) {
    /** Every item for one user, with a dummy rating. */
    static Ratings row(int user, int items) {
        Ratings row = new Ratings(new int[items], IntStream.rangeClosed(1, items).toArray(), new double[items]);
        Arrays.fill(row.users, user);
        Arrays.fill(row.values, 1);
        return row;
    }

    int size() {
        return values.length;
    }

    Ratings slice(int start, int end) {
        return new Ratings(Arrays.copyOfRange(users, start, end), Arrays.copyOfRange(items, start, end),
            Arrays.copyOfRange(values, start, end));
    }

    /** The place after the last rating of the user at {@code start}. */
    int endOfUser(int start) {
        int end = start;
        while (end < size() && users[end] == users[start]) {
            end++;
        }
        return end;
    }
}
