package preabridge.bridge;

import java.io.IOException;
import java.io.PrintStream;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Enumeration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import preabridge.Cancelled;

/** One model's own copy of a toolkit's classes, and so of their statics, with the threads that execute them. */
final class ModelLoader extends ClassLoader {
    interface Work {
        void run() throws ReflectiveOperationException;
    }

    /** PREA's quicksort recurses once for each tied value. The stack is only reserved until it is used. */
    private static final long STACK_BYTES = 512L << 20;
    private static final long POLL_MILLISECONDS = 20;
    private static final int IDLE_POLLS = 25;
    private static final int VERSION_OF_JAVA_0 = 44;

    /** A thread inherits its group and context loader, which is how those that PREA starts are traced to their model. */
    private static final ThreadGroup THREADS = new ThreadGroup("preabridge-prea") {
        @Override
        public void uncaughtException(Thread thread, Throwable error) {
            if (thread.getContextClassLoader() instanceof ModelLoader loader) {
                loader.fail(error);
            }
        }
    };

    private final Toolkit toolkit;
    private final AtomicReference<Throwable> failure = new AtomicReference<>();
    private volatile boolean ending;

    ModelLoader(Toolkit toolkit) {
        super(ClassLoader.getPlatformClassLoader()); // blind to any PREA on the JVM's own class path
        this.toolkit = toolkit;
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
        if (name.equals(Cancelled.class.getName())) {
            return Cancelled.class;
        }
        byte[] file = toolkit.classFile(name);
        if (file == null) {
            throw new ClassNotFoundException(name);
        }
        int needed = ByteBuffer.wrap(file).getChar(6) - VERSION_OF_JAVA_0;
        int running = Runtime.version().feature();
        if (needed > running) {
            throw new UnsupportedClassVersionError(name + " was compiled for Java " + needed + ", but Java " + running
                + " runs it. Compile it with javac --release " + running + ", or name a newer Java in "
                + "PREABRIDGE_JAVA_HOME");
        }
        return defineClass(name, file, 0, file.length);
    }

    @Override
    protected URL findResource(String name) {
        return toolkit.resources.findResource(name);
    }

    @Override
    protected Enumeration<URL> findResources(String name) throws IOException {
        return toolkit.resources.findResources(name);
    }

    /** Does the work, and returns once every thread that it started has ended: with the first failure, or null. */
    Throwable supervise(Work work, long seed, PrintStream output, AtomicBoolean stop)
            throws ReflectiveOperationException, InterruptedException {
        AtomicBoolean halt = (AtomicBoolean) hook("STOP").get(null);
        halt.set(false);
        ending = false;
        failure.set(null);
        Thread main = new Thread(THREADS, () -> {
            try {
                begin(seed, output);
                work.run();
            } catch (ReflectiveOperationException error) {
                fail(error instanceof InvocationTargetException ? error.getCause() : error);
            }
        }, "preabridge-prea", STACK_BYTES);
        main.setContextClassLoader(this);
        main.setDaemon(true);
        main.start();
        try {
            while (main.isAlive() && !stop.get() && failure.get() == null) {
                main.join(POLL_MILLISECONDS);
            }
        } finally {
            ending = true;
            halt.set(true);
        }
        endThreads(main);
        Cancelled.check(stop);
        return failure.get();
    }

    /** Gives the calling thread a new stream of random numbers. */
    void begin(long seed, PrintStream output) throws ReflectiveOperationException {
        loadClass(Hooks.class.getName()).getMethod("begin", long.class, PrintStream.class).invoke(null, seed, output);
    }

    Field hook(String name) throws ReflectiveOperationException {
        return loadClass(Hooks.class.getName()).getField(name);
    }

    /** The flag ends a thread that works, and an interrupt one that sleeps. One that still idles is left. */
    private void endThreads(Thread main) throws InterruptedException {
        int idlePolls = 0;
        for (List<Thread> left = threads(); !left.isEmpty() && idlePolls < IDLE_POLLS; left = threads()) {
            boolean working = main.isAlive() || left.stream().anyMatch(one -> one.getState() == Thread.State.RUNNABLE);
            idlePolls = working ? 0 : idlePolls + 1;
            left.forEach(Thread::interrupt);
            left.get(0).join(POLL_MILLISECONDS);
        }
    }

    /** What threads throw as they are being ended is no failure of the model's. */
    private void fail(Throwable error) {
        if (!ending && !(error instanceof Cancelled)) {
            failure.compareAndSet(null, error);
        }
    }

    private List<Thread> threads() {
        Thread[] all = new Thread[THREADS.activeCount() + 1];
        while (THREADS.enumerate(all) == all.length) {
            all = new Thread[2 * all.length];
        }
        return Arrays.stream(all).filter(Objects::nonNull).filter(one -> one.getContextClassLoader() == this).toList();
    }
}
