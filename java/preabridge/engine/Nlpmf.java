package preabridge.engine;

import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/**
 * nlpmf: each user's ratings are a Gaussian process over the items' places (Lawrence and Urtasun, 2009). The places
 * and the kernel climb the likelihood, a user at a time and with momentum.
 */
public final class Nlpmf extends Model {
    private static final double SPREAD_AT_START = 0.001;

    private final Vectors places;
    private final Kernel kernel;
    /** By training rating: the user's inverse covariance times their ratings. */
    private final double[] weights;
    /** For a user with no rating. */
    private final double[] itemMeans;

    public Nlpmf(
            Problem problem,
            AtomicBoolean stop,
            long seed,
            int factors,
            double rate,
            double momentum,
            int rounds,
            double inverseWidth,
            double rbfVariance,
            double biasVariance,
            double noiseVariance,
            boolean mended) {
        super(problem);
        Rows train = problem.train;
        Symmetric covariance = new Symmetric(train.longest(), stop);
        places = new Vectors(train.width(), factors);
        Random random = new Random(seed);
        for (int at = 0; at < places.values.length; at++) {
            Cancelled.check(stop);
            places.values[at] = SPREAD_AT_START * Variates.normal(random);
        }
        Kernel start = new Kernel(inverseWidth, rbfVariance, biasVariance, noiseVariance);
        Rows ratings = mended ? train : misplaced();
        KernelAscent ascent = new KernelAscent(places, start, ratings, rate, momentum, mended, stop);
        for (int round = 0; round < rounds; round++) {
            ascent.round();
        }
        kernel = ascent.kernel();
        weights = new double[train.size()];
        for (int user = 0; user < train.count(); user++) {
            int from = train.starts()[user];
            kernel.fill(covariance, places, train.keys(), from, train.size(user), stop);
            kernel.addBiasAndNoise(covariance);
            covariance.invert();
            double[] own = new double[train.size(user)];
            covariance.multiply(Arrays.copyOfRange(train.values(), from, from + own.length), own);
            System.arraycopy(own, 0, weights, from, own.length);
        }
        itemMeans = problem.trainByItem().means((problem.low + problem.high) / 2.0);
    }

    /** What PREA trains on: the values in the order of a user's map, on the items in the order of a copy of it. */
    private Rows misplaced() {
        Rows walked = problem.walkedByUser();
        Rows copied = HashOrder.of(walked);
        Rows paired = new Rows(walked.starts(), copied.keys(), walked.values(), walked.width());
        return paired.transposed().transposed(); // which sorts each row
    }

    @Override
    public Predictions predict(Rows pairs, AtomicBoolean stop) {
        double[] values = new double[pairs.size()];
        int fallbacks = 0;
        Rows byItem = problem.trainByItem();
        for (int user = 0; user < pairs.count(); user++) {
            boolean cold = problem.train.size(user) == 0;
            for (int at = pairs.starts()[user]; at < pairs.starts()[user + 1]; at++) {
                Cancelled.check(stop);
                int item = pairs.keys()[at];
                values[at] = cold ? itemMeans[item] : posteriorMean(user, item);
                if (cold || byItem.size(item) == 0) {
                    values[at] = problem.withoutEvidence(values[at]);
                    fallbacks++;
                }
            }
        }
        return new Predictions(values, fallbacks);
    }

    private double posteriorMean(int user, int item) {
        Rows train = problem.train;
        double sum = 0;
        for (int at = train.starts()[user], end = train.starts()[user + 1]; at < end; at++) {
            sum += weights[at] * (kernel.rbf(places.squaredDistance(item, train.keys()[at])) + kernel.biasVariance());
        }
        return sum;
    }
}
