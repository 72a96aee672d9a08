package preabridge.bridge;

import java.util.Collection;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * What patched classes call in place of a thread pool's methods. Idle threads end, as they would outlive the call
 * otherwise, and each task has a stream of its own, whichever thread takes it.
 */
public final class Pools {
    private static final long IDLE_MILLISECONDS = 10;

    private Pools() {}

    public static ExecutorService newFixedThreadPool(int threads) {
        return endingWhenIdle(Executors.newFixedThreadPool(threads));
    }

    public static ExecutorService newSingleThreadExecutor() {
        return newFixedThreadPool(1);
    }

    public static void execute(Executor pool, Runnable task) throws Exception {
        Runnable seeded = seeded(task);
        handOver(() -> {
            endingWhenIdle(pool).execute(seeded);
            return null;
        });
    }

    public static Future<?> submit(ExecutorService pool, Runnable task) throws Exception {
        Runnable seeded = seeded(task);
        return handOver(() -> endingWhenIdle(pool).submit(seeded));
    }

    public static <T> Future<T> submit(ExecutorService pool, Callable<T> task) throws Exception {
        Callable<T> seeded = seeded(task);
        return handOver(() -> endingWhenIdle(pool).submit(seeded));
    }

    public static <T> List<Future<T>> invokeAll(ExecutorService pool, Collection<Callable<T>> tasks) throws Exception {
        List<Callable<T>> seeded = tasks.stream().map(Pools::seeded).toList();
        return handOver(() -> endingWhenIdle(pool).invokeAll(seeded));
    }

    private static <T extends Executor> T endingWhenIdle(T executor) {
        if (executor instanceof ThreadPoolExecutor pool) {
            pool.setKeepAliveTime(IDLE_MILLISECONDS, TimeUnit.MILLISECONDS);
            pool.allowCoreThreadTimeOut(true);
        }
        return executor;
    }

    /** Whether the pool starts a thread is a matter of timing, so doing so must not draw from the caller's stream. */
    private static <T> T handOver(Callable<T> action) throws Exception {
        return seeded(action).call();
    }

    private static Runnable seeded(Runnable task) {
        Draws own = Draws.current().branch();
        return () -> {
            Draws before = swap(own);
            try {
                task.run();
            } finally {
                swap(before);
            }
        };
    }

    private static <T> Callable<T> seeded(Callable<T> task) {
        Draws own = Draws.current().branch();
        return () -> {
            Draws before = swap(own);
            try {
                return task.call();
            } finally {
                swap(before);
            }
        };
    }

    private static Draws swap(Draws stream) {
        Draws before = Draws.current();
        Draws.STREAM.set(stream);
        return before;
    }
}
