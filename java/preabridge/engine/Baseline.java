package preabridge.engine;

import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;

/** The five recommenders that are no more than a mean, a constant or a draw. */
public final class Baseline extends Model {
    private final double[] predictions;

    private Baseline(Problem problem, AtomicBoolean stop) {
        super(problem, stop);
        predictions = new double[problem.test.size()];
    }

    public static Baseline constant(Problem problem, AtomicBoolean stop, double value) {
        Baseline model = new Baseline(problem, stop);
        Arrays.fill(model.predictions, value);
        return model;
    }

    public static Baseline average(Problem problem, AtomicBoolean stop) {
        return constant(problem, stop, problem.walkedByUser().mean());
    }

    public static Baseline userAverage(Problem problem, AtomicBoolean stop) {
        return rowAverage(problem, stop, problem.walkedByUser(), problem.test.numbered());
    }

    public static Baseline itemAverage(Problem problem, AtomicBoolean stop) {
        return rowAverage(problem, stop, problem.walkedByItem(), problem.testByItem());
    }

    public static Baseline random(Problem problem, AtomicBoolean stop, long seed) {
        Baseline model = new Baseline(problem, stop);
        Random random = new Random(seed);
        for (int position : HashOrder.of(problem.test.numbered()).positions()) {
            model.predictions[position] = random.nextDouble() * (problem.high - problem.low) + problem.low;
        }
        return model;
    }

    private static Baseline rowAverage(Problem problem, AtomicBoolean stop, Rows train, Rows positions) {
        Baseline model = new Baseline(problem, stop);
        double[] means = train.means(problem.middle());
        for (int row = 0; row < means.length; row++) {
            for (int at = positions.starts()[row]; at < positions.starts()[row + 1]; at++) {
                model.predictions[(int) positions.values()[at]] = means[row];
            }
            model.fallbacks += train.size(row) == 0 ? positions.size(row) : 0;
        }
        return model;
    }

    @Override
    public double[] predict() {
        return predictions;
    }
}
