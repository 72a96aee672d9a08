package lab;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.DoubleSupplier;
import java.util.function.IntConsumer;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import prea.data.structure.SparseMatrix;
import prea.recommender.Recommender;
import prea.util.EvaluationMetrics;

/** A user's class, in Java 8. It does what its argument names, and predicts the resulting number. */
public class Mine implements Recommender {
    private final Random kept = new Random(1);
    private final String behaviour;
    private final double high;
    private final double low;
    private double value = 3;

    public Mine(int users, int items, double high, double low) {
        this(users, items, high, low, "plain");
    }

    public Mine(int users, int items, double high, double low, String behaviour) {
        this.behaviour = behaviour;
        this.high = high;
        this.low = low;
    }

    public Mine(int users, int items, int high, int low, int whole) {
        this(users, items, high, low);
        value = 100 + whole;
    }

    public Mine(int users, int items, int high, int low, double real) {
        this(users, items, high, low);
        value = 200 + real;
    }

    Mine(int users, int items, double high, double low, long whole, float real, boolean on, String text) {
        this(users, items, high, low);
        value = whole + real + (on ? text.length() : 0);
    }

    @Override
    public void buildModel(SparseMatrix train) {
        try {
            value = built();
        } catch (Exception error) {
            throw new RuntimeException(error);
        }
    }

    private double built() throws Exception {
        switch (behaviour) {
            case "scale": return 100 * high + low;
            case "bytecode": return prea.recommender.Bytecode.checksum();
            case "resource": return Mine.class.getResourceAsStream("/seven.txt").read() - '0';
            case "library": return library.Tool.half(2);
            case "Math": return Math.random();
            case "StrictMath": return ((DoubleSupplier) StrictMath::random).getAsDouble();
            case "Random": return new Random() { }.nextDouble();
            case "Random::new": return ((Supplier<Random>) Random::new).get().nextDouble();
            case "SplittableRandom": return new SplittableRandom().nextDouble();
            case "ThreadLocalRandom": return draw(ThreadLocalRandom.current());
            case "shuffle": return shuffled();
            case "parallel": return IntStream.range(0, 9999).parallel().mapToDouble(n -> n * Math.random()).sum();
            case "fixed-pool": return drawIn(Executors.newFixedThreadPool(3));
            case "single-pool": return drawIn(Executors.newSingleThreadExecutor());
            case "own-pool": return drawIn(new ThreadPoolExecutor(2, 2, 0, TimeUnit.DAYS, new LinkedBlockingQueue<>()));
            case "System.exit": System.exit(7); break;
            case "Runtime.exit": Runtime.getRuntime().exit(7); break;
            case "Runtime.halt": Runtime.getRuntime().halt(7); break;
            case "Runtime::halt": ((IntConsumer) Runtime.getRuntime()::halt).accept(7); break;
            case "caught-exit":
                try {
                    System.exit(7);
                } catch (Throwable ignored) {
                    return 1;
                }
                break;
            case "loop": new Inner().spin(); break;
            case "recursion": return branches(200);
            case "stream": return Stream.generate(() -> 1).filter(one -> one > 1).count();
            case "wait": new CountDownLatch(1).await(); break;
            case "loop-in-pool": Executors.newFixedThreadPool(2).submit(new Inner()::spin).get(); break;
            case "fail":
                for (int turn = 0; turn < 3; turn++) {
                    System.out.println("last words");
                }
                return library.Tool.half(1); // the line that fails in fitting
            default:
        }
        return value;
    }

    @Override
    public EvaluationMetrics evaluate(SparseMatrix test) {
        SparseMatrix predicted = new SparseMatrix(test.length()[0], test.length()[1]);
        for (int user = 1; user < test.length()[0]; user++) {
            int[] items = test.getRowRef(user).indexList();
            for (int item : items == null ? new int[0] : items) {
                predicted.setValue(user, item, predict(test, user, item));
            }
        }
        if (behaviour.equals("validate")) {
            new EvaluationMetrics(predicted, predicted, high, low);
        }
        return behaviour.equals("null") ? null
            : new EvaluationMetrics(test, behaviour.equals("echo") ? test : predicted, high, low);
    }

    public EvaluationMetrics evaluate(String overload) {
        return null;
    }

    private double predict(SparseMatrix test, int user, int item) {
        switch (behaviour) {
            case "peek": return test.getValue(user, item);
            case "fickle": return Math.random() + kept.nextDouble() + test.itemCount();
            case "gaps": return item % 2;
            case "fail-later": return (new int[0])[item]; // the line that fails in predicting
            default: return value;
        }
    }

    private static double draw(ThreadLocalRandom random) {
        return random.nextDouble(1, 2) + random.nextInt(1, 9) + random.nextGaussian();
    }

    private static double shuffled() {
        List<Integer> numbers = new ArrayList<>();
        IntStream.range(0, 50).forEach(numbers::add);
        Collections.shuffle(numbers);
        return numbers.hashCode();
    }

    /** The pool is never shut down. */
    private static double drawIn(ExecutorService pool) throws Exception {
        Callable<Double> task = Math::random;
        pool.execute(Math::random);
        double sum = pool.submit(task).get();
        for (Future<Double> drawn : pool.invokeAll(Collections.nCopies(200, task))) {
            sum = sum / 1.01 + drawn.get();
        }
        return sum + Math.random();
    }

    private static long branches(int depth) {
        return depth == 0 ? 1 : branches(depth - 1) + branches(depth - 1);
    }

    class Inner {
        void spin() {
            while (true) { }
        }
    }

    abstract static class Unfinished implements Recommender { }
}
