package preabridge.engine;

import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** What sgllorma and spllorma share: local models, whose estimates are weighted by nearness to their anchors. */
public abstract class Llorma extends Model {
    final Anchors anchors;
    final LocalFactors factors;
    /** How many of the models predict, from the first on. */
    int size;

    Llorma(Problem problem, Anchors anchors, int rank, int models) {
        super(problem);
        this.anchors = anchors;
        factors = new LocalFactors(problem.train, rank, models);
        size = models;
    }

    /** The ratings that the models were fitted to, by user. */
    abstract Rows fitted();

    /** How many factors became NaN, which the predictions hide. */
    public final int lostFactors() {
        return factors.countNaN();
    }

    @Override
    public final Predictions predict(Rows pairs, AtomicBoolean stop) {
        Rows fitted = fitted();
        int[] itemStarts = fitted.columnStarts();
        double[] values = new double[pairs.size()];
        double[] means = new double[size];
        double[] weights = new double[size];
        int fallbacks = 0;
        for (int user = 0; user < pairs.count(); user++) {
            Cancelled.check(stop);
            for (int at = pairs.starts()[user]; at < pairs.starts()[user + 1]; at++) {
                int item = pairs.keys()[at];
                blend(user, item, means, weights);
                values[at] = prediction(means[size - 1]);
                boolean cold = fitted.size(user) == 0 || itemStarts[item] == itemStarts[item + 1];
                if (cold || isMissing(means[size - 1])) {
                    values[at] = problem.withoutEvidence(values[at]);
                    fallbacks++;
                }
            }
        }
        return new Predictions(values, fallbacks);
    }

    /** The RMSE on these ratings of the first model, of the first two, and so on. NaN if there is no rating. */
    final double[] errorsBySize(Rows ratings, AtomicBoolean stop) {
        double[] errors = new double[size];
        double[] means = new double[size];
        double[] weights = new double[size];
        for (int user = 0; user < ratings.count(); user++) {
            Cancelled.check(stop);
            for (int at = ratings.starts()[user]; at < ratings.starts()[user + 1]; at++) {
                blend(user, ratings.keys()[at], means, weights);
                for (int last = 0; last < size; last++) {
                    double error = ratings.values()[at] - prediction(means[last]);
                    errors[last] += error * error;
                }
            }
        }
        for (int last = 0; last < size; last++) {
            errors[last] = Math.sqrt(errors[last] / ratings.size());
        }
        return errors;
    }

    /** At each model's place, the weighted mean of the estimates up to its own. */
    private void blend(int user, int item, double[] means, double[] weights) {
        factors.estimate(user, item, means);
        anchors.weigh(user, item, weights);
        double sum = 0;
        double weight = 0;
        for (int model = 0; model < size; model++) {
            sum += means[model] * weights[model];
            weight += weights[model];
            means[model] = sum / weight;
        }
    }

    private static boolean isMissing(double mean) {
        return Double.isNaN(mean) || mean == 0;
    }

    /** While all estimates are below the scale, clamping holds the error still, and so PREA's sgllorma may stop. */
    private double prediction(double mean) {
        return isMissing(mean) ? (problem.low + problem.high) / 2.0 : problem.clamped(mean);
    }
}
