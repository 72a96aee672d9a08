package preabridge.bridge;

/** Ratings in (user, item) order. Users and items are counted from 1, as in PREA. */
public record Ratings(int[] users, int[] items, double[] values) {
    int size() {
        return values.length;
    }
}
