package preabridge.engine;

import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;
import preabridge.Seeds;

/** The five recommenders that are no more than a mean, a constant or a draw. */
public final class Baseline extends Model {
    private interface Estimate {
        double of(int user, int item);
    }

    private interface Evidence {
        boolean exists(int user, int item);
    }

    private final Estimate estimate;
    private final Evidence evidence;

    private Baseline(Problem problem, Estimate estimate, Evidence evidence) {
        super(problem);
        this.estimate = estimate;
        this.evidence = evidence;
    }

    public static Baseline constant(Problem problem, AtomicBoolean stop, double value) {
        return new Baseline(problem, (user, item) -> value, (user, item) -> true);
    }

    public static Baseline average(Problem problem, AtomicBoolean stop) {
        return constant(problem, stop, problem.walkedByUser().mean());
    }

    public static Baseline userAverage(Problem problem, AtomicBoolean stop) {
        Rows users = problem.walkedByUser();
        double[] means = users.means(problem.middle());
        return new Baseline(problem, (user, item) -> means[user], (user, item) -> users.size(user) > 0);
    }

    public static Baseline itemAverage(Problem problem, AtomicBoolean stop) {
        Rows items = problem.walkedByItem();
        double[] means = items.means(problem.middle());
        return new Baseline(problem, (user, item) -> means[item], (user, item) -> items.size(item) > 0);
    }

    /** The held-out pairs draw from one stream, in PREA's order. Any other pair has a stream of its own. */
    public static Baseline random(Problem problem, AtomicBoolean stop, long seed) {
        Rows heldOut = problem.heldOut;
        Random random = new Random(seed);
        double[] draws = new double[heldOut.size()];
        for (int position : HashOrder.of(heldOut.numbered()).positions()) {
            draws[position] = random.nextDouble();
        }
        Estimate estimate = (user, item) -> {
            int at = Arrays.binarySearch(heldOut.keys(), heldOut.starts()[user], heldOut.starts()[user + 1], item);
            double draw = at >= 0 ? draws[at] : new Random(Seeds.ofPair(seed, user, item)).nextDouble();
            return draw * (problem.high - problem.low) + problem.low;
        };
        return new Baseline(problem, estimate, (user, item) -> true);
    }

    @Override
    public Predictions predict(Rows pairs, AtomicBoolean stop) {
        double[] values = new double[pairs.size()];
        int fallbacks = 0;
        for (int user = 0; user < pairs.count(); user++) {
            Cancelled.check(stop);
            for (int at = pairs.starts()[user]; at < pairs.starts()[user + 1]; at++) {
                values[at] = estimate.of(user, pairs.keys()[at]);
                if (!evidence.exists(user, pairs.keys()[at])) {
                    values[at] = problem.withoutEvidence(values[at]);
                    fallbacks++;
                }
            }
        }
        return new Predictions(values, fallbacks);
    }
}
