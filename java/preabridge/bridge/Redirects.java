package preabridge.bridge;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** What patched classes use in place of Java's own members. Each is spelt as {@link ConstantPool#member} gives it. */
final class Redirects {
    static final String HOOKS = "preabridge/bridge/Hooks";
    static final String DRAWS = "preabridge/bridge/Draws";
    private static final String POOLS = "preabridge/bridge/Pools";
    private static final String CONCURRENT = "java/util/concurrent/";

    static final String LOCAL_RANDOM = CONCURRENT + "ThreadLocalRandom";
    /** Private, so that it may be called with invokespecial. */
    static final String MEASURE = "prea/util/EvaluationMetrics.build:()V";

    /** Static members, each with its replacement. */
    static final Map<String, String> STATIC = new HashMap<>();
    /** The same for those that draw. */
    static final Map<String, String> DRAWING = Map.of(
        "java/lang/Math.random:()D", DRAWS + ".random:()D",
        "java/lang/StrictMath.random:()D", DRAWS + ".random:()D",
        "java/util/Collections.shuffle:(Ljava/util/List;)V", DRAWS + ".shuffle:(Ljava/util/List;)V");
    /** Constructors that are given a seed, each with the factory that stands for a reference to it. */
    static final Map<String, String> GENERATORS = Map.of(
        "java/util/Random.<init>:()V", DRAWS + ".newRandom:()Ljava/util/Random;",
        "java/util/SplittableRandom.<init>:()V", DRAWS + ".newSplittableRandom:()Ljava/util/SplittableRandom;");
    /** Instance methods, each with a static one that takes the instance first. */
    static final Map<String, String> INSTANCE = new HashMap<>();

    static {
        for (String stream : List.of("out", "err")) {
            STATIC.put("java/lang/System." + stream + ":Ljava/io/PrintStream;", HOOKS + ".out:Ljava/io/PrintStream;");
        }
        move("java/lang/System", HOOKS, "exit:(I)V");
        move("java/lang/System", HOOKS, "setProperty:(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;");
        move("java/util/Locale", HOOKS, "setDefault:(Ljava/util/Locale;)V");
        move(CONCURRENT + "Executors", POOLS, "newFixedThreadPool:(I)Ljava/util/concurrent/ExecutorService;");
        move(CONCURRENT + "Executors", POOLS, "newSingleThreadExecutor:()Ljava/util/concurrent/ExecutorService;");

        INSTANCE.put(MEASURE, HOOKS + ".measure:(Ljava/lang/Object;)V");
        for (String name : List.of("exit", "halt")) {
            INSTANCE.put("java/lang/Runtime." + name + ":(I)V", HOOKS + ".exit:(Ljava/lang/Runtime;I)V");
        }
        pooled("Executor", "execute:(Ljava/lang/Runnable;)V");
        pooled("ExecutorService", "submit:(Ljava/lang/Runnable;)Ljava/util/concurrent/Future;");
        pooled("ExecutorService", "submit:(Ljava/util/concurrent/Callable;)Ljava/util/concurrent/Future;");
        pooled("ExecutorService", "invokeAll:(Ljava/util/Collection;)Ljava/util/List;");
    }

    private Redirects() {}

    /** A parallel stream would run in the JVM's common pool, where nothing is seeded and sums vary in order. */
    static String sequential(String member) {
        if (!member.startsWith("java/util/")) {
            return member;
        }
        return member.replace(".parallelStream:", ".stream:").replace(".parallel:", ".sequential:")
            .replace(".parallelSetAll:", ".setAll:");
    }

    private static void move(String owner, String replacement, String method) {
        STATIC.put(owner + "." + method, replacement + "." + method);
    }

    private static void pooled(String declarer, String method) {
        String replacement = POOLS + "." + method.replace("(", "(L" + CONCURRENT + declarer + ";");
        for (String owner : List.of(declarer, "ExecutorService", "ScheduledExecutorService", "ThreadPoolExecutor")) {
            INSTANCE.put(CONCURRENT + owner + "." + method, replacement);
        }
    }
}
