package preabridge.engine;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** Test ratings, with all that the metrics need of them whatever the predictions. Never changed. */
public final class TestSet {
    /** HLU looks at this many items, and halves their worth every four places. */
    static final int SHOWN = 10;

    private static final double PLACES_TO_HALVE = 4;
    private static final double RELEVANT_FROM = 0.75;

    final Rows ratings;
    final AsymmetricLoss loss;
    final double relevant;
    private final double neutral;

    /** The ratings' positions, in the order in which PREA meets predictions. */
    final int[] walk;
    // By rating.
    final double[] gains;
    final double[] ranks;
    /** 1 for the user's highest rating, 2 for their next highest value, and so on. */
    final int[] levels;
    // By user.
    final int[] levelCounts;
    final double[] idealGains;
    final double[] idealUtilities;
    // By place.
    final double[] discounts;
    final double[] decays = new double[SHOWN];

    public TestSet(Rows ratings, double low, double high, AsymmetricLoss loss, AtomicBoolean stop) {
        this.ratings = ratings;
        this.loss = loss;
        // The margin keeps a rating such as 0.4, on a scale of 0.1 to 0.5, from missing by rounding.
        relevant = low + (RELEVANT_FROM - 1e-12) * (high - low);
        neutral = (low + high) / 2;
        gains = new double[ratings.size()];
        ranks = new double[ratings.size()];
        levels = new int[ratings.size()];
        levelCounts = new int[ratings.count()];
        idealGains = new double[ratings.count()];
        idealUtilities = new double[ratings.count()];
        discounts = new double[ratings.longest()];
        Arrays.setAll(discounts, place -> StrictMath.log(2) / StrictMath.log(place + 2));
        Arrays.setAll(decays, place -> StrictMath.pow(2, -place / PLACES_TO_HALVE));

        // PREA walks the test ratings to fill a map of predictions, and then walks that.
        walk = HashOrder.of(HashOrder.of(ratings.numbered())).positions();
        Ranking ranking = new Ranking(ratings.longest());
        for (int user = 0; user < ratings.count(); user++) {
            Cancelled.check(stop);
            if (ratings.size(user) > 0) {
                ranking.sort(ratings.values(), ratings.starts()[user], ratings.size(user));
                describe(user, ranking, Math.min(low, 0));
            }
        }
    }

    /** What a rating adds to HLU at one of the places shown. */
    double utility(double rating, int place) {
        return Math.max(rating - neutral, 0) * decays[place];
    }

    private void describe(int user, Ranking ranking, double zero) {
        int from = ratings.starts()[user];
        int count = ratings.size(user);
        // Gains are in units of 2^top, which cancels in NDCG and cannot overflow.
        double top = ratings.values()[from + ranking.order[0]];
        double one = StrictMath.pow(2, zero - top);
        for (int first = 0, end; first < count; first = end) {
            end = ranking.endOfEquals(first, count);
            double rating = ratings.values()[from + ranking.order[first]];
            double gain = StrictMath.pow(2, rating - top) - one;
            levelCounts[user]++;
            for (int place = first; place < end; place++) {
                int at = from + ranking.order[place];
                gains[at] = gain;
                ranks[at] = (first + end + 1) / 2.0;
                levels[at] = levelCounts[user];
                idealGains[user] += gain * discounts[place];
                idealUtilities[user] += place < SHOWN ? utility(rating, place) : 0;
            }
        }
    }
}
