package preabridge.engine;

import java.util.Locale;

/** How two rows are compared. With {@code voting}, {@code vote} stands in wherever only the other has a rating. */
record Comparison(Measure measure, boolean voting, double vote, boolean mended) {
    enum Measure {
        PEARSON,
        COSINE,
        MSD,
        MAD,
        INVUSERFREQ
    }

    Comparison(String measure, boolean voting, double vote, boolean mended) {
        this(Measure.valueOf(measure.toUpperCase(Locale.ROOT)), voting, vote, mended);
    }

    /** Whether each row is the same vector in every pair, and the similarity is the cosine of two of them. */
    boolean isPlainCosine() {
        return !voting && (measure == Measure.PEARSON || measure == Measure.COSINE);
    }
}
