package preabridge.bridge;

import java.io.PrintStream;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Locale;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Cancelled;

/**
 * What patched classes call, with {@link Draws} and {@link Pools}. Each {@link ModelLoader} defines its own copy of
 * the three, so their statics belong to one model.
 */
public final class Hooks {
    public static final AtomicBoolean STOP = new AtomicBoolean();

    public static PrintStream out;

    /** The matrix of dummy ratings that is being evaluated for its predictions alone. */
    public static Object dummies;

    private Hooks() {}

    public static void begin(long seed, PrintStream output) {
        Draws.STREAM.set(new Draws(seed));
        out = output;
    }

    public static void poll() {
        Cancelled.check(STOP);
    }

    /** The call fails even if the class catches the error, since the code after an exit was never meant to run. */
    public static void exit(int status) {
        Error error = new Error("it tried to end the process with status " + status);
        Thread.currentThread().getThreadGroup().uncaughtException(Thread.currentThread(), error);
        throw error;
    }

    public static void exit(Runtime runtime, int status) {
        exit(status);
    }

    /** Metrics of dummy ratings mean nothing, and PREA 1.2's compare every two items of a row. */
    public static void measure(Object metrics) throws Throwable {
        Field tested = Class.forName("prea.util.EvaluationMetrics").getDeclaredField("testMatrix");
        tested.setAccessible(true);
        if (tested.get(metrics) != dummies) {
            Method build = tested.getDeclaringClass().getDeclaredMethod("build");
            build.setAccessible(true);
            try {
                build.invoke(metrics);
            } catch (InvocationTargetException error) {
                throw error.getCause();
            }
        }
    }

    /** UJMP sets encodings and the locale for the whole JVM as it loads; this and the next ignore that. */
    public static String setProperty(String key, String value) {
        return System.getProperty(key);
    }

    public static void setDefault(Locale locale) {}
}
