package preabridge.engine;

import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** What regsvd, nmf and pmf share: a vector for each user and item, whose product is a prediction. */
public abstract class Factorisation extends Model {
    /** PREA's stand-in for the error before the first round. A first error above it ends nmf and pmf. */
    static final double ERROR_AT_START = 9999;

    final int factors;
    final Random random;
    final Vectors users;
    final Vectors items;
    double offset;
    int rounds;

    Factorisation(Problem problem, AtomicBoolean stop, long seed, int factors) {
        super(problem, stop);
        this.factors = factors;
        random = new Random(seed);
        users = uniform(problem.train.count());
        items = uniform(problem.train.width());
    }

    private Vectors uniform(int count) {
        Vectors vectors = new Vectors(count, factors);
        for (int at = 0; at < vectors.values.length; at++) {
            Cancelled.check(stop);
            vectors.values[at] = random.nextDouble() / factors;
        }
        return vectors;
    }

    /** The ratings that the vectors were fitted to, by item. */
    Rows fittedByItem() {
        return problem.trainByItem();
    }

    @Override
    public final int rounds() {
        return rounds;
    }

    @Override
    public final double[] predict() {
        Rows test = problem.test;
        Rows fitted = fittedByItem();
        double[] predictions = new double[test.size()];
        for (int user = 0; user < users.count; user++) {
            Cancelled.check(stop);
            for (int at = test.starts()[user]; at < test.starts()[user + 1]; at++) {
                int item = test.keys()[at];
                predictions[at] = offset + users.dot(user, items, item);
                fallbacks += problem.train.size(user) == 0 || fitted.size(item) == 0 ? 1 : 0;
            }
        }
        return predictions;
    }
}
