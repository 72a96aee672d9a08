package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** One user's neighbours in rank, and their votes on the rating of an item. It is the working space of one call. */
final class RankBallot {
    private static final int MOST_NEIGHBOURS = 500;
    // PREA's constants: for the kernel that weighs the neighbours, and for the one that shares out a vote.
    private static final double NEIGHBOUR_VARIANCE = 0.3;
    private static final double RANGE_MARGIN = 1e-6;
    private static final double VARIANCE_PER_WIDTH = 1e-7;
    /**
     * The quick distances differ from PREA's in their last bits. That shows with so few voters that predictions tie,
     * and in a kernel so narrow that it magnifies the difference.
     */
    private static final int FEW_VOTERS = 3;

    private static final double NARROW = 1e-4;

    private final RankNeighbours model;
    private final AtomicBoolean stop;
    private final Rows train;
    private final Rows raters;
    private final Spearman spearman;
    private final RatingTally tally;
    private final int levels;

    private final double[] nearness;
    private final Ranking ranking;
    private final TieOrder tieOrder;
    /** By user: their place among the neighbours, or -1. */
    private final int[] places;
    // By place, the nearest first.
    private final int[] neighbours;
    private final double[] weights;
    /** A value for each level: the covariance with the active user, had they rated some other item so. */
    private final double[][] covariances;

    /** The neighbours who rated the item: each one's place, above the entry of their rating. */
    private final long[] voters;
    /** A row for each level: the active user's positions, had they rated the item so. */
    private Rows supposed;
    // By level.
    private final double[] offsets;
    private final double[] distances;
    private final double[] shares;

    private int user;

    RankBallot(RankNeighbours model, AtomicBoolean stop) {
        this.model = model;
        this.stop = stop;
        train = model.problem.train;
        raters = model.positionsByItem;
        spearman = new Spearman(train.width());
        tally = new RatingTally(model.problem.low, model.problem.high);
        levels = tally.counts.length;
        int others = train.count() - 1;
        nearness = new double[others];
        ranking = new Ranking(others);
        tieOrder = new TieOrder(others, stop);
        places = new int[train.count()];
        neighbours = new int[Math.min(MOST_NEIGHBOURS, others)];
        weights = new double[neighbours.length];
        covariances = new double[neighbours.length][levels];
        voters = new long[neighbours.length];
        offsets = new double[levels];
        distances = new double[levels];
        shares = new double[levels];
    }

    void activate(int user) {
        this.user = user;
        tally.count(train, user);
        findNeighbours();
        findCovariances();
        int size = train.size(user) + 1;
        int[] starts = new int[levels + 1];
        Arrays.setAll(starts, level -> Math.multiplyExact(level, size));
        supposed = new Rows(starts, new int[starts[levels]], new double[starts[levels]], train.width());
    }

    /** Writes the chance of each level. If no neighbour rated the item, they are equal, and it says false. */
    boolean hold(int item, double[] chances) {
        int count = listVoters(item);
        // PREA finds no distances for an item that the user has rated, so each vote is shared out evenly.
        int found = Arrays.binarySearch(train.keys(), train.starts()[user], train.starts()[user + 1], item);
        boolean unrated = found < 0;
        boolean exactly = count <= FEW_VOTERS || model.width < NARROW;
        if (unrated && exactly && count > 0) {
            suppose(item, ~found);
        }
        Arrays.fill(distances, 0);
        Arrays.fill(chances, 0);
        for (int voter = 0; voter < count; voter++) {
            int place = (int) (voters[voter] >>> 32);
            if (unrated && exactly) {
                measure(neighbours[place]);
            } else if (unrated) {
                estimate(covariances[place], raters.values()[(int) voters[voter]] - Spearman.MIDDLE);
            }
            vote(weights[place], chances);
        }
        double total = 0;
        for (int level = 0; level < levels; level++) {
            chances[level] *= tally.counts[level] + 1;
            total += chances[level];
        }
        for (int level = 0; level < levels; level++) {
            chances[level] = count == 0 ? 1.0 / levels : chances[level] / total;
        }
        return count > 0;
    }

    private void findNeighbours() {
        for (int at = 0; at < nearness.length; at++) {
            Cancelled.check(stop);
            nearness[at] = -spearman.between(model.positions, user, model.positions, otherUser(at));
        }
        ranking.sort(nearness, 0, nearness.length);
        for (int place = 0; place < nearness.length; place++) {
            tieOrder.set(ranking.order[place], ranking.firstEqual[place], ranking.order[place]);
        }
        tieOrder.best(nearness.length, neighbours.length);
        double nearest = nearness[tieOrder.tag(0)];
        double range = nearest - nearness[tieOrder.tag(neighbours.length - 1)] + RANGE_MARGIN;
        Arrays.fill(places, -1);
        for (int place = 0; place < neighbours.length; place++) {
            neighbours[place] = otherUser(tieOrder.tag(place));
            places[neighbours[place]] = place;
            double gap = (nearest - nearness[tieOrder.tag(place)]) / range;
            weights[place] = Math.exp(-(gap * gap) / NEIGHBOUR_VARIANCE);
        }
    }

    private int otherUser(int at) {
        return at < user ? at : at + 1;
    }

    private void findCovariances() {
        for (double[] byLevel : covariances) {
            Arrays.fill(byLevel, 0);
        }
        for (int at = train.starts()[user]; at < train.starts()[user + 1]; at++) {
            int own = tally.level(train.values()[at]);
            Arrays.setAll(offsets, added -> tally.position(own, added) - Spearman.MIDDLE);
            int item = train.keys()[at];
            for (int entry = raters.starts()[item]; entry < raters.starts()[item + 1]; entry++) {
                int place = places[raters.keys()[entry]];
                for (int level = 0; place >= 0 && level < levels; level++) {
                    covariances[place][level] += offsets[level] * (raters.values()[entry] - Spearman.MIDDLE);
                }
            }
        }
        // From here on they are those of the added rating itself.
        Arrays.setAll(offsets, added -> tally.position(added, added) - Spearman.MIDDLE);
    }

    private int listVoters(int item) {
        int count = 0;
        for (int entry = raters.starts()[item]; entry < raters.starts()[item + 1]; entry++) {
            int place = places[raters.keys()[entry]];
            if (place >= 0) {
                voters[count++] = (long) place << 32 | entry;
            }
        }
        Arrays.sort(voters, 0, count);
        return count;
    }

    /** {@code before} is the entry of the user's first item after this one. */
    private void suppose(int item, int before) {
        int to = 0;
        for (int added = 0; added < levels; added++) {
            for (int at = train.starts()[user]; at <= train.starts()[user + 1]; at++) {
                int entry = at < before ? at : at - 1;
                supposed.keys()[to] = at == before ? item : train.keys()[entry];
                int level = at == before ? added : tally.level(train.values()[entry]);
                supposed.values()[to++] = tally.position(level, added);
            }
        }
    }

    private void measure(int neighbour) {
        for (int level = 0; level < levels; level++) {
            distances[level] = spearman.between(supposed, level, model.positions, neighbour);
        }
    }

    private void estimate(double[] covariance, double theirOffset) {
        for (int level = 0; level < levels; level++) {
            distances[level] = spearman.fromCovariance(covariance[level] + offsets[level] * theirOffset);
        }
    }

    private void vote(double weight, double[] chances) {
        double variance = VARIANCE_PER_WIDTH * model.width;
        double least = distances[0];
        for (double distance : distances) {
            least = distance < least ? distance : least;
        }
        double total = 0;
        for (int level = 0; level < levels; level++) {
            double gap = distances[level] - least;
            shares[level] = gap == 0 ? 1 : Math.exp(-(gap * gap) / variance);
            total += shares[level];
        }
        for (int level = 0; level < levels; level++) {
            chances[level] += weight * shares[level] / total;
        }
    }
}
