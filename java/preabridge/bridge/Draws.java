package preabridge.bridge;

import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;

/** A thread's stream of random numbers. Patched classes draw from it, and take it for their ThreadLocalRandom. */
public final class Draws extends Random {
    private static final long serialVersionUID = 1L;

    /** A new thread's stream is seeded from its parent's, so that no draw depends on how threads are scheduled. */
    static final ThreadLocal<Draws> STREAM = new InheritableThreadLocal<>() {
        @Override
        protected Draws childValue(Draws parent) {
            return new Draws(parent.nextLong());
        }

        /** For the JVM's common pool, whose threads belong to no model. */
        @Override
        protected Draws initialValue() {
            return new Draws(new Random().nextLong());
        }
    };

    private final transient SplittableRandom branches;

    Draws(long seed) {
        super(seed);
        branches = new SplittableRandom(seed);
    }

    /** Another stream, which takes no draw from this one. */
    Draws branch() {
        return new Draws(branches.nextLong());
    }

    public static Draws current() {
        return STREAM.get();
    }

    public static double random() {
        return current().nextDouble();
    }

    public static long nextSeed() {
        return current().nextLong();
    }

    public static Random newRandom() {
        return new Random(nextSeed());
    }

    public static SplittableRandom newSplittableRandom() {
        return new SplittableRandom(nextSeed());
    }

    public static void shuffle(List<?> list) {
        Collections.shuffle(list, current());
    }
}
