package preabridge.bridge;

import java.io.PrintStream;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/** What patched classes call. Each {@link ModelLoader} defines its own copy, so these statics belong to one model. */
public final class Hooks {
    public static final AtomicBoolean STOP = new AtomicBoolean();

    /** A new thread's stream is seeded from its parent's, so that no draw depends on how threads are scheduled. */
    private static final ThreadLocal<Random> STREAM = new InheritableThreadLocal<>() {
        @Override
        protected Random childValue(Random parent) {
            return new Random(parent.nextLong());
        }
    };

    public static PrintStream out;

    private Hooks() {}

    public static void begin(long seed, PrintStream output) {
        STREAM.set(new Random(seed));
        out = output;
    }

    public static void poll() {
        Cancelled.check(STOP);
    }

    public static double random() {
        return STREAM.get().nextDouble();
    }

    public static long nextSeed() {
        return STREAM.get().nextLong();
    }

    public static void exit(int status) {
        throw new Error("it tried to end the process with status " + status);
    }

    /** UJMP sets encodings and the locale for the whole JVM as it loads; this and the next ignore that. */
    public static String setProperty(String key, String value) {
        return System.getProperty(key);
    }

    public static void setDefault(Locale locale) {}
}
