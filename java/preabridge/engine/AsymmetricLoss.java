package preabridge.engine;

/**
 * Asymm for one rating. Both values go to the nearest step from {@code low} to {@code high}, and an
 * item is good if it is above {@code middle}.
 */
public final class AsymmetricLoss {
    private final double low;
    private final double step;
    private final double middle;
    private final long steps;
    private final long lastBad;

    public AsymmetricLoss(double low, double high, double step, double middle) {
        this.low = low;
        this.step = step;
        this.middle = middle;
        steps = Math.round((high - low) / step);
        lastBad = (long) Math.floor((middle - low) / step + 1e-9);
    }

    double of(double rating, double prediction) {
        long real = level(rating);
        long predicted = level(prediction);
        if (real > lastBad == predicted > lastBad) {
            return 0;
        }
        double gap = Math.abs(real - predicted) * step;
        return real > lastBad ? gap : gap * (1 + (middle - (low + real * step) + 1) / 2);
    }

    private long level(double value) {
        return Math.max(0, Math.min(steps, Math.round((value - low) / step)));
    }
}
