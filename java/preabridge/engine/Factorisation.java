package preabridge.engine;

import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** What regsvd, nmf, pmf and bpmf share: a vector for each user and item, whose product is a prediction. */
public abstract class Factorisation extends Model {
    /** PREA's stand-in for the error before the first round. A first error above it ends nmf and pmf. */
    static final double ERROR_AT_START = 9999;

    /** Ends the fit. Each call to predict has a flag of its own. */
    final AtomicBoolean stop;

    final int factors;
    final Random random;
    final Vectors users;
    final Vectors items;
    double offset;
    int rounds;

    Factorisation(Problem problem, AtomicBoolean stop, long seed, int factors) {
        super(problem);
        this.stop = stop;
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

    /** Replaces all vectors by normal draws, a factor at a time. */
    final void drawNormally(double spread) {
        for (int factor = 0; factor < factors; factor++) {
            Cancelled.check(stop);
            for (Vectors vectors : new Vectors[] {users, items}) {
                for (int row = 0; row < vectors.count; row++) {
                    vectors.values[row * factors + factor] = spread * Variates.normal(random);
                }
            }
        }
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
    public final Factors factors() {
        return new Factors(learnt(users, problem.train), learnt(items, fittedByItem()), offset);
    }

    /** Bare, the vector of a row with no rating is 0, and not its random start. */
    private double[] learnt(Vectors vectors, Rows fitted) {
        double[] values = vectors.values.clone();
        for (int row = 0; problem.bare && row < vectors.count; row++) {
            if (fitted.size(row) == 0) {
                Arrays.fill(values, row * factors, (row + 1) * factors, 0);
            }
        }
        return values;
    }

    @Override
    public final Predictions predict(Rows pairs, AtomicBoolean stopPredicting) {
        Rows fitted = fittedByItem();
        double[] values = new double[pairs.size()];
        int fallbacks = 0;
        for (int user = 0; user < users.count; user++) {
            Cancelled.check(stopPredicting);
            for (int at = pairs.starts()[user]; at < pairs.starts()[user + 1]; at++) {
                int item = pairs.keys()[at];
                values[at] = offset + users.dot(user, items, item);
                fallbacks += problem.train.size(user) == 0 || fitted.size(item) == 0 ? 1 : 0;
            }
        }
        return new Predictions(values, fallbacks);
    }
}
