package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** Each user's part in PREA's eight metrics. Every public array is by user. */
public final class Metrics {
    // Sums, which are 0 for a user with no test rating.
    public final double[] absoluteErrors;
    public final double[] squaredErrors;
    public final double[] losses;
    public final double[] utilities;
    public final double[] idealUtilities;
    // NaN for a user who has no value.
    public final double[] ndcg;
    public final double[] kendall;
    public final double[] spearman;
    public final double[] precision;

    private final TestSet test;
    private final boolean asPrea;
    private final double[] ratings;
    private final double[] predictions;
    private final Ranking ranking;
    private final TieOrder tieOrder;
    private final int[] predictedRanks;
    private final int[] order;
    /** A Fenwick tree: how many ratings of each level have been passed. */
    private final int[] passed;

    /** Unless {@code asPrea}, a user's value is its mean over all the orders of tied predictions. */
    public Metrics(TestSet test, double[] predictions, boolean asPrea, AtomicBoolean stop) {
        this.test = test;
        this.asPrea = asPrea;
        this.predictions = predictions;
        ratings = test.ratings.values();
        int users = test.ratings.count();
        absoluteErrors = new double[users];
        squaredErrors = new double[users];
        losses = new double[users];
        utilities = new double[users];
        idealUtilities = test.idealUtilities;
        ndcg = new double[users];
        Arrays.fill(ndcg, Double.NaN);
        kendall = ndcg.clone();
        spearman = ndcg.clone();
        precision = ndcg.clone();
        int longest = test.ratings.longest();
        ranking = new Ranking(longest);
        tieOrder = new TieOrder(longest, stop);
        predictedRanks = new int[longest];
        order = new int[longest];
        passed = new int[longest + 1];
        for (int user = 0; user < users; user++) {
            Cancelled.check(stop);
            if (test.ratings.size(user) > 0) {
                measure(user, test.ratings.starts()[user], test.ratings.size(user));
            }
        }
    }

    private void measure(int user, int from, int count) {
        measureErrors(user, from, count);
        boolean tied = ranking.sort(predictions, from, count);
        if (count > 1) {
            measureDistances(user, from, count);
        }
        if (!asPrea) {
            measureOverAllOrders(user, from, count);
            return;
        }
        // PREA sorts twice, from two starting orders, so ties can fall differently in each.
        measureTop(user, from, count, tied ? breakTies(from, count, true) : ranking.order);
        measureGain(user, from, count, tied ? breakTies(from, count, false) : ranking.order);
    }

    /** Each of a group of equal predictions is as likely at any of its places (McSherry and Najork, 2008). */
    private void measureOverAllOrders(int user, int from, int count) {
        double gain = 0;
        double precisions = 0;
        int relevantBefore = 0;
        for (int first = 0, end; first < count; first = end) {
            end = ranking.endOfEquals(first, count);
            double size = end - first;
            double gains = 0;
            double worth = 0;
            int relevant = 0;
            for (int place = first; place < end; place++) {
                int at = from + ranking.order[place];
                gains += test.gains[at];
                worth += test.utility(ratings[at], 0);
                relevant += ratings[at] >= test.relevant ? 1 : 0;
            }
            // Where one place holds a relevant item, the chance that another of the group's does too.
            double alsoRelevant = size > 1 ? (relevant - 1) / (size - 1) : 0;
            for (int place = first; place < end; place++) {
                gain += gains / size * test.discounts[place];
                utilities[user] += place < TestSet.SHOWN ? worth / size * test.decays[place] : 0;
                precisions += relevant / size * (relevantBefore + 1 + (place - first) * alsoRelevant) / (place + 1);
            }
            relevantBefore += relevant;
        }
        ndcg[user] = gain / test.idealGains[user];
        precision[user] = precisions / relevantBefore;
    }

    private int[] breakTies(int from, int count, boolean fromWalk) {
        for (int place = 0; place < count; place++) {
            predictedRanks[ranking.order[place]] = ranking.firstEqual[place];
        }
        for (int place = 0; place < count; place++) {
            int at = fromWalk ? test.walk[from + place] - from : place;
            tieOrder.set(place, predictedRanks[at], at);
        }
        tieOrder.sort(count);
        for (int place = 0; place < count; place++) {
            order[place] = tieOrder.tag(place);
        }
        return order;
    }

    private void measureErrors(int user, int from, int count) {
        double absolute = 0;
        double squared = 0;
        double loss = 0;
        for (int at = from; at < from + count; at++) {
            double error = ratings[at] - predictions[at];
            absolute += Math.abs(error);
            squared += error * error;
            loss += test.loss.of(ratings[at], predictions[at]);
        }
        absoluteErrors[user] = absolute;
        squaredErrors[user] = squared;
        losses[user] = loss;
    }

    private void measureTop(int user, int from, int count, int[] best) {
        for (int place = 0; place < Math.min(count, TestSet.SHOWN); place++) {
            utilities[user] += test.utility(ratings[from + best[place]], place);
        }
        int relevant = 0;
        double precisions = 0;
        for (int place = 0; place < count; place++) {
            int hit = ratings[from + best[place]] >= test.relevant ? 1 : 0;
            relevant += hit;
            precisions += hit * relevant / (place + 1.0);
        }
        precision[user] = precisions / relevant;
    }

    private void measureGain(int user, int from, int count, int[] best) {
        double gain = 0;
        for (int place = 0; place < count; place++) {
            gain += test.gains[from + best[place]] * test.discounts[place];
        }
        ndcg[user] = test.idealGains[user] == 0 ? 1 : gain / test.idealGains[user];
    }

    /** Kendall and Spearman, in one pass down the groups of equal predictions. */
    private void measureDistances(int user, int from, int count) {
        int levels = test.levelCounts[user];
        Arrays.fill(passed, 0, levels + 1, 0);
        long agreement = 0; // pairs in the right order, less those in the wrong one
        double covariance = 0;
        double meanRank = (count + 1) / 2.0;
        for (int first = 0, end; first < count; first = end) {
            end = ranking.endOfEquals(first, count);
            for (int place = first; place < end; place++) {
                int at = from + ranking.order[place];
                int higher = passedUpTo(test.levels[at] - 1);
                int lower = first - passedUpTo(test.levels[at]);
                agreement += higher - lower;
                covariance += (test.ranks[at] - meanRank) * ((first + end + 1) / 2.0 - meanRank);
            }
            for (int place = first; place < end; place++) {
                for (int level = test.levels[from + ranking.order[place]]; level <= levels; level += level & -level) {
                    passed[level]++;
                }
            }
        }
        double pairs = count * (count - 1.0);
        kendall[user] = 0.5 - agreement / pairs;
        spearman[user] = 0.5 - 6 * covariance / (pairs * (count + 1));
    }

    private int passedUpTo(int level) {
        int sum = 0;
        for (; level > 0; level &= level - 1) {
            sum += passed[level];
        }
        return sum;
    }
}
