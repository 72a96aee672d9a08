package preabridge.engine;

import java.util.HashMap;
import java.util.Iterator;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** The ratings that nmf holds out, drawn as PREA draws them: a user, then one of their ratings. */
final class Validation {
    /** A user with no more ratings than this gives none. The caller sees to it that there are enough. */
    private static final int KEPT = 5;

    private final Rows train;
    private final int[] users;
    private final int[] items;
    private final double[] ratings;
    /** What is left to each user who was drawn. */
    private final Map<Integer, Map<Integer, Double>> left = new HashMap<>();

    Validation(Problem problem, int count, Random random, AtomicBoolean stop) {
        train = problem.train;
        users = new int[count];
        items = new int[count];
        ratings = new double[count];
        for (int drawn = 0; drawn < count; ) {
            Cancelled.check(stop);
            int user = (int) (random.nextDouble() * train.count());
            if (train.size(user) <= KEPT) {
                continue;
            }
            Map<Integer, Double> row = left.computeIfAbsent(user, key -> HashOrder.map(train, problem.heldOut, key));
            if (row.size() > KEPT) {
                int key = keyAt(row, (int) (random.nextDouble() * row.size()));
                users[drawn] = user;
                items[drawn] = key - 1;
                ratings[drawn++] = row.remove(key);
            }
        }
    }

    private static int keyAt(Map<Integer, Double> row, int place) {
        Iterator<Integer> keys = row.keySet().iterator();
        for (int skipped = 0; skipped < place; skipped++) {
            keys.next();
        }
        return keys.next();
    }

    /** The training ratings that were not drawn, by user. */
    Rows remaining() {
        int size = train.size() - users.length;
        Rows rest = new Rows(new int[train.count() + 1], new int[size], new double[size], train.width());
        int to = 0;
        for (int user = 0; user < train.count(); user++) {
            if (left.containsKey(user)) {
                to = HashOrder.write(left.get(user), rest, to);
            } else {
                System.arraycopy(train.keys(), train.starts()[user], rest.keys(), to, train.size(user));
                System.arraycopy(train.values(), train.starts()[user], rest.values(), to, train.size(user));
                to += train.size(user);
            }
            rest.starts()[user + 1] = to;
        }
        return rest;
    }

    /** NaN if nothing was held out, which ends the training after one round. */
    double meanSquaredError(Vectors userVectors, Vectors itemVectors) {
        double sum = 0;
        for (int at = 0; at < users.length; at++) {
            double error = ratings[at] - userVectors.dot(users[at], itemVectors, items[at]);
            sum += error * error;
        }
        return sum / users.length;
    }
}
