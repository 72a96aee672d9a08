package preabridge.engine;

import java.util.Arrays;
import java.util.Random;

/**
 * The factors of many small models, side by side. They all meet the ratings in the same order, so every loop runs over
 * the models, whose steps are independent and go into vector instructions. Each model's sums keep their order.
 */
final class LocalFactors {
    private final int rank;
    // A line for each factor of each user or item, with a place in it for each model.
    private final double[][] users;
    private final double[][] items;

    LocalFactors(Rows ratings, int rank, int models) {
        this.rank = rank;
        users = new double[Math.multiplyExact(ratings.count(), rank)][models];
        items = new double[Math.multiplyExact(ratings.width(), rank)][models];
    }

    void randomise(int model, Random random) {
        for (double[] line : users) {
            line[model] = random.nextDouble();
        }
        for (double[] line : items) {
            line[model] = random.nextDouble();
        }
    }

    void copy(int model, LocalFactors from) {
        for (int line = 0; line < users.length; line++) {
            users[line][model] = from.users[line][model];
        }
        for (int line = 0; line < items.length; line++) {
            items[line][model] = from.items[line][model];
        }
    }

    /** Each model's estimate of the rating. */
    void estimate(int user, int item, double[] estimates) {
        Arrays.fill(estimates, 0);
        for (int factor = 0; factor < rank; factor++) {
            double[] p = users[user * rank + factor];
            double[] q = items[item * rank + factor];
            for (int model = 0; model < estimates.length; model++) {
                estimates[model] += p[model] * q[model];
            }
        }
    }

    /** A step of gradient descent for each model, on its own error and weight. */
    void descend(int user, int item, double[] errors, double[] weights, double rate, double regulariser) {
        for (int factor = 0; factor < rank; factor++) {
            double[] p = users[user * rank + factor];
            double[] q = items[item * rank + factor];
            for (int model = 0; model < errors.length; model++) {
                double ofUser = p[model];
                double ofItem = q[model];
                p[model] = ofUser + rate * (errors[model] * ofItem * weights[model] - regulariser * ofUser);
                q[model] = ofItem + rate * (errors[model] * ofUser * weights[model] - regulariser * ofItem);
            }
        }
    }

    int countNaN() {
        return countNaN(users) + countNaN(items);
    }

    private static int countNaN(double[][] lines) {
        int count = 0;
        for (double[] line : lines) {
            for (double value : line) {
                count += Double.isNaN(value) ? 1 : 0;
            }
        }
        return count;
    }
}
