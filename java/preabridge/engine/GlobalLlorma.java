package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** sgllorma: the local models descend together, on the error of their weighted mean. */
public final class GlobalLlorma extends Llorma {
    private static final double SETTLED = 1e-3;

    private final Rows ratings;
    private int rounds;

    public GlobalLlorma(
            Problem problem,
            AtomicBoolean stop,
            long seed,
            int rank,
            double rate,
            double regulariser,
            int mostRounds,
            int models,
            double width,
            double anchorRegulariser,
            int validationSize,
            boolean mended) {
        super(problem, new Anchors(problem, stop, seed, anchorRegulariser, models, width, false), rank, models);
        ratings = inWalkingOrder(new Validation(problem, validationSize, anchors.random, stop).remaining());
        Rows validation = drawnFrom(problem.train, ratings);
        Rows copied = HashOrder.of(ratings); // PREA picks an anchor's item from a copy of the row
        for (int model = 0; model < models; model++) {
            Cancelled.check(stop);
            anchors.draw(model, copied);
        }
        for (int model = 0; model < models; model++) {
            Cancelled.check(stop);
            factors.randomise(model, anchors.random);
        }
        double previous;
        double error = Factorisation.ERROR_AT_START;
        do {
            round(rate, regulariser, stop);
            previous = error;
            error = errorsBySize(validation, stop)[models - 1];
        } while (++rounds < mostRounds && (Math.abs(previous - error) > SETTLED || mended && validationSize == 0));
    }

    @Override
    public int rounds() {
        return rounds;
    }

    @Override
    Rows fitted() {
        return ratings;
    }

    /** How many training ratings have no weight in any model. A step on one is 0 / 0, and the NaN spreads. */
    public int unweightedRatings() {
        double[] weights = new double[size];
        int count = 0;
        for (int user = 0; user < problem.train.count(); user++) {
            for (int at = problem.train.starts()[user]; at < problem.train.starts()[user + 1]; at++) {
                anchors.weigh(user, problem.train.keys()[at], weights);
                count += sum(weights) == 0 ? 1 : 0;
            }
        }
        return count;
    }

    /** Rounds as PREA does, since at its high rate a small difference may grow. */
    private void round(double rate, double regulariser, AtomicBoolean stop) {
        double[] parts = new double[size];
        double[] shares = new double[size];
        double[] errors = new double[size];
        for (int user = 0; user < ratings.count(); user++) {
            Cancelled.check(stop);
            double[] ofUser = anchors.ofUsers[user];
            for (int at = ratings.starts()[user]; at < ratings.starts()[user + 1]; at++) {
                int item = ratings.keys()[at];
                double[] ofItem = anchors.ofItems[item];
                factors.estimate(user, item, parts);
                anchors.weigh(user, item, shares);
                double total = sum(shares);
                for (int model = 0; model < parts.length; model++) {
                    parts[model] = parts[model] * ofUser[model] * ofItem[model] / total;
                    shares[model] /= total;
                }
                Arrays.fill(errors, ratings.values()[at] - sum(parts));
                factors.descend(user, item, errors, shares, rate, regulariser);
            }
        }
    }

    private static double sum(double[] values) {
        double sum = 0;
        for (double value : values) {
            sum += value;
        }
        return sum;
    }

    /** The rows that lost a rating to validation come in that order already. */
    private Rows inWalkingOrder(Rows remaining) {
        Rows walked = problem.walkedByUser();
        for (int user = 0; user < walked.count(); user++) {
            if (remaining.size(user) == walked.size(user)) {
                int from = walked.starts()[user];
                int to = remaining.starts()[user];
                System.arraycopy(walked.keys(), from, remaining.keys(), to, walked.size(user));
                System.arraycopy(walked.values(), from, remaining.values(), to, walked.size(user));
            }
        }
        return remaining;
    }

    /** The ratings of {@code all} that {@code remaining} lacks. */
    private static Rows drawnFrom(Rows all, Rows remaining) {
        int count = all.size() - remaining.size();
        Rows drawn = new Rows(new int[all.count() + 1], new int[count], new double[count], all.width());
        int[] lastKeptBy = new int[all.width()];
        Arrays.fill(lastKeptBy, -1);
        for (int user = 0, to = 0; user < all.count(); user++) {
            for (int at = remaining.starts()[user]; at < remaining.starts()[user + 1]; at++) {
                lastKeptBy[remaining.keys()[at]] = user;
            }
            for (int at = all.starts()[user]; at < all.starts()[user + 1]; at++) {
                if (lastKeptBy[all.keys()[at]] != user) {
                    drawn.keys()[to] = all.keys()[at];
                    drawn.values()[to++] = all.values()[at];
                }
            }
            drawn.starts()[user + 1] = to;
        }
        return drawn;
    }
}
