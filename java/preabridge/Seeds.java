package preabridge;

import java.util.SplittableRandom;

/** Both engines seed a pair alike, so that they agree where a prediction is a draw. */
public final class Seeds {
    private Seeds() {}

    /** The seed of one pair's own stream. The user and the item are counted from 0. */
    public static long ofPair(long seed, int user, int item) {
        return new SplittableRandom(new SplittableRandom(seed).nextLong() + ((long) user << 32 | item)).nextLong();
    }
}
