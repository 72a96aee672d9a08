package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.IntStream;
import preabridge.Cancelled;

/** Weighted Slope One. It holds the differences from one item at a time, never those of all pairs. */
public final class SlopeOne extends Model {
    private final Rows byUser;
    private final Rows byItem;
    /** The ratings of the users who are predicted for. */
    private final Rows asking;

    public SlopeOne(Problem problem, AtomicBoolean stop) {
        this(problem, problem.walkedByUser());
    }

    private SlopeOne(Problem problem, Rows asking) {
        super(problem);
        this.asking = asking;
        byUser = problem.walkedByUser();
        byItem = problem.trainByItem();
    }

    @Override
    public Sweep[] sweeps(Request request, int threads) {
        return Sweep.sharing(IntStream.range(0, byItem.count()).toArray(), threads, items -> sweep(request, items));
    }

    private Sweep sweep(Request request, int[] items) {
        Query query = new Query();
        return new Sweep(request, request.users.length) {
            {
                order = items;
            }

            @Override
            void weigh(int turn) {
                int item = order[turn];
                long touched = query.addDifferencesFrom(item);
                for (int user : request.users) {
                    offer(user, item, query.estimate(user));
                }
                query.clear(item, touched);
            }
        };
    }

    @Override
    public Model forUsers(Rows ratings) {
        return new SlopeOne(problem, HashOrder.of(ratings));
    }

    @Override
    public Predictions predict(Rows pairs, AtomicBoolean stop) {
        return new Query().answer(problem.positionsByItem(pairs), stop);
    }

    /** The working space of one call. */
    private final class Query {
        // By item: the sum of the current item's ratings less its own, and how many users rated both.
        private final double[] differences = new double[byItem.count()];
        private final int[] shared = new int[byItem.count()];
        private int fallbacks;

        Predictions answer(Rows wanted, AtomicBoolean stop) {
            double[] predictions = new double[wanted.size()];
            for (int item = 0; item < wanted.count(); item++) {
                Cancelled.check(stop);
                if (wanted.size(item) == 0) {
                    continue;
                }
                long touched = addDifferencesFrom(item);
                for (int at = wanted.starts()[item]; at < wanted.starts()[item + 1]; at++) {
                    predictions[(int) wanted.values()[at]] = estimate(wanted.keys()[at]);
                }
                clear(item, touched);
            }
            return new Predictions(predictions, fallbacks);
        }

        /** Says how many ratings that touched. */
        private long addDifferencesFrom(int item) {
            long touched = 0;
            for (int at = byItem.starts()[item]; at < byItem.starts()[item + 1]; at++) {
                addDifferences(byItem.keys()[at], byItem.values()[at]);
                touched += byUser.size(byItem.keys()[at]);
            }
            return touched;
        }

        private void addDifferences(int user, double rating) {
            int[] items = byUser.keys();
            double[] ratings = byUser.values();
            for (int at = byUser.starts()[user], end = byUser.starts()[user + 1]; at < end; at++) {
                differences[items[at]] += rating - ratings[at];
                shared[items[at]]++;
            }
        }

        private double estimate(int user) {
            int[] items = asking.keys();
            double[] ratings = asking.values();
            double sum = 0;
            long weight = 0;
            for (int at = asking.starts()[user], end = asking.starts()[user + 1]; at < end; at++) {
                int count = shared[items[at]];
                // Dividing and multiplying back rounds as PREA does, which keeps its ties.
                sum += (differences[items[at]] / Math.max(count, 1) + ratings[at]) * count;
                weight += count;
            }
            if (problem.bare ? weight > 0 : sum > 0) {
                return sum / weight;
            }
            fallbacks++;
            return problem.withoutEvidence((problem.low + problem.high) / 2.0);
        }

        private void clear(int item, long touched) {
            if (4 * touched > shared.length) {
                Arrays.fill(differences, 0);
                Arrays.fill(shared, 0);
                return;
            }
            for (int at = byItem.starts()[item]; at < byItem.starts()[item + 1]; at++) {
                int user = byItem.keys()[at];
                for (int entry = byUser.starts()[user]; entry < byUser.starts()[user + 1]; entry++) {
                    differences[byUser.keys()[entry]] = 0;
                    shared[byUser.keys()[entry]] = 0;
                }
            }
        }
    }
}
