package preabridge.engine;

import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** spllorma: each local model descends on its own error. Threads decide only the draws and what is left out. */
public final class ParallelLlorma extends Llorma {
    private static final double SETTLED = 1e-4;

    private ParallelLlorma(Problem problem, Anchors anchors, int rank, int models) {
        super(problem, anchors, rank, models);
    }

    /**
     * PREA ends as it starts its last model, so it loses one for each thread. Of the rest it keeps as many as do best
     * on the held-out ratings. Mended, all are kept, and nothing held out is seen: not even which pairs it has.
     */
    public static ParallelLlorma fit(
            Problem given,
            AtomicBoolean stop,
            long seed,
            int rank,
            double rate,
            double regulariser,
            int mostRounds,
            int models,
            double width,
            double anchorRegulariser,
            int threads,
            boolean mended) {
        Problem problem = mended ? given.withNothingHeldOut() : given;
        int finished = mended ? models : models - threads;
        Anchors anchors = new Anchors(problem, stop, seed, anchorRegulariser, finished, width, mended);
        ParallelLlorma ensemble = new ParallelLlorma(problem, anchors, rank, finished);
        ensemble.train(ensemble.start(rank, mended ? models : threads, stop), rate, regulariser, mostRounds, stop);
        if (!mended) {
            ensemble.keepBestSizeOn(problem.heldOut, stop);
        }
        return ensemble;
    }

    @Override
    Rows fitted() {
        return problem.train;
    }

    /** Draws the anchors, and gives the factors to start from. */
    private LocalFactors start(int rank, int atOnce, AtomicBoolean stop) {
        LocalFactors start = new LocalFactors(problem.train, rank, size);
        Rows copied = HashOrder.of(problem.walkedByUser()); // PREA picks an anchor's item from a copy of the row
        for (int model = 0; model < size; model++) {
            Cancelled.check(stop);
            if (model >= atOnce) {
                anchors.drawUser(copied); // PREA wastes one whenever it waits for a thread
            }
            anchors.draw(model, copied);
            start.randomise(model, new Random(anchors.random.nextLong())); // as the bridge seeds a new thread
        }
        return start;
    }

    /** Each model is taken as it stands when its error settles, although it moves on with the others. */
    private void train(LocalFactors moving, double rate, double regulariser, int mostRounds, AtomicBoolean stop) {
        boolean[] taken = new boolean[size];
        double[] previous = new double[size];
        Arrays.fill(previous, Factorisation.ERROR_AT_START);
        for (int round = 1, left = size; left > 0; round++) {
            double[] errors = round(moving, rate, regulariser, stop);
            for (int model = 0; model < size; model++) {
                boolean goesOn = round < mostRounds && Math.abs(previous[model] - errors[model]) > SETTLED;
                if (!goesOn && !taken[model]) {
                    factors.copy(model, moving);
                    taken[model] = true;
                    left--;
                }
            }
            previous = errors;
        }
    }

    /** Gives each model's mean squared error on the way, in which all ratings count alike. */
    private double[] round(LocalFactors moving, double rate, double regulariser, AtomicBoolean stop) {
        Rows ratings = problem.walkedByUser();
        double[] errors = new double[size];
        double[] weights = new double[size];
        double[] squares = new double[size];
        for (int user = 0; user < ratings.count(); user++) {
            Cancelled.check(stop);
            for (int at = ratings.starts()[user]; at < ratings.starts()[user + 1]; at++) {
                int item = ratings.keys()[at];
                double rating = ratings.values()[at];
                moving.estimate(user, item, errors);
                for (int model = 0; model < errors.length; model++) {
                    errors[model] = rating - errors[model];
                    squares[model] += errors[model] * errors[model];
                }
                anchors.weigh(user, item, weights);
                moving.descend(user, item, errors, weights, rate, regulariser);
            }
        }
        Arrays.setAll(squares, model -> squares[model] / ratings.size());
        return squares;
    }

    private void keepBestSizeOn(Rows ratings, AtomicBoolean stop) {
        double[] errors = errorsBySize(ratings, stop);
        int best = 0;
        for (int last = 1; last < errors.length; last++) {
            best = errors[last] < errors[best] ? last : best;
        }
        size = best + 1;
    }
}
