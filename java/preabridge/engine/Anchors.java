package preabridge.engine;

import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * A training rating for each local model, and how near every user and item is to it. Nearness is the Epanechnikov
 * kernel of the angle between two vectors of a regsvd, as a share of a right angle.
 */
final class Anchors {
    // regsvd's defaults.
    private static final int FACTORS = 10;
    private static final double RATE = 0.005;
    private static final int ROUNDS = 200;

    /** The fit's one stream, which the regsvd has begun. */
    final Random random;
    // By user or item, and then by model.
    final double[][] ofUsers;
    final double[][] ofItems;

    private final RegularisedSvd space;
    private final double width;
    private final boolean mended;

    Anchors(
            Problem problem,
            AtomicBoolean stop,
            long seed,
            double regulariser,
            int models,
            double width,
            boolean mended) {
        this.width = width;
        this.mended = mended;
        // Not the quick steps: the last bit decides an anchor's own weight.
        space = new RegularisedSvd(problem, stop, seed, FACTORS, RATE, regulariser, ROUNDS, false);
        random = space.random;
        ofUsers = new double[problem.train.count()][models];
        ofItems = new double[problem.train.width()][models];
    }

    /** One who has a rating. The caller sees to it that somebody does. */
    int drawUser(Rows ratings) {
        int user;
        do {
            user = (int) (random.nextDouble() * ratings.count());
        } while (ratings.size(user) == 0);
        return user;
    }

    /** Anchors the model at a user, and then at one of their ratings. */
    void draw(int model, Rows ratings) {
        int user = drawUser(ratings);
        int item = ratings.keys()[ratings.starts()[user] + (int) (random.nextDouble() * ratings.size(user))];
        weighAround(user, space.users, ofUsers, model);
        weighAround(item, space.items, ofItems, model);
    }

    /** What the pair counts for in each model. */
    void weigh(int user, int item, double[] weights) {
        double[] ofUser = ofUsers[user];
        double[] ofItem = ofItems[item];
        for (int model = 0; model < weights.length; model++) {
            weights[model] = ofUser[model] * ofItem[model];
        }
    }

    private void weighAround(int anchor, Vectors vectors, double[][] weights, int model) {
        double length = Math.sqrt(vectors.dot(anchor, vectors, anchor));
        for (int row = 0; row < vectors.count; row++) {
            double lengths = length * Math.sqrt(vectors.dot(row, vectors, row));
            weights[row][model] = kernel(vectors.dot(anchor, vectors, row) / lengths);
        }
    }

    /** An anchor's cosine with itself may round to more than 1. That has no angle, and PREA takes a right one. */
    private double kernel(double cosine) {
        double angle = StrictMath.acos(mended ? Math.min(cosine, 1) : cosine);
        double similarity = Double.isNaN(angle) ? 0 : 1 - 2 / Math.PI * angle;
        double distance = (1 - similarity) / width;
        return Math.max(0.75 * (1 - distance * distance), 0);
    }
}
