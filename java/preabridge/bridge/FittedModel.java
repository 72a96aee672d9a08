package preabridge.bridge;

import static preabridge.bridge.Reflected.call;

import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicBoolean;
import preabridge.Seeds;

/**
 * A model of the original PREA, with the class loader that lives as long as it does. Only numbers, text and arrays of
 * them come in and go out: JPype would keep for ever the loader of any class that it saw.
 */
public final class FittedModel {
    /** What one call gave. With a {@code failure}, only {@code printed} is filled. */
    public static final class Result {
        public String failure;
        public String[] printed;
        public int rounds;
        public double seconds;
        /** 0 where PREA stored none. */
        public double[] predictions;
        public int predictionCount;
        public Factors factors;
        /** By the name of PREA's getter. */
        public final Map<String, Double> metrics = new TreeMap<>();
    }

    private interface Step {
        void fill(Result result) throws ReflectiveOperationException;
    }

    private static final String UJMP_SETTINGS = "org.ujmp.core.util.UJMPSettings";

    private final Toolkit toolkit;
    private final ModelLoader loader;
    private final Input input;
    private final long seed;
    private Transcript transcript;
    private Matrices matrices;
    private String ownName;
    private Object anchor;
    private Object model;

    public FittedModel(Toolkit toolkit, Input input, long seed) {
        this.toolkit = toolkit;
        loader = new ModelLoader(toolkit);
        this.input = input;
        this.seed = seed;
    }

    /**
     * Each recipe is a class name and then its constructor's arguments after the first four. The anchor's, which may
     * be empty, is for a model that is fitted first and handed to the other.
     */
    public Result fit(String[] recipe, String[] anchorRecipe, AtomicBoolean stop)
            throws ReflectiveOperationException, InterruptedException {
        return perform(stop, result -> {
            load();
            long started = System.nanoTime();
            if (anchorRecipe.length > 0) {
                anchor = build(anchorRecipe);
            }
            model = build(recipe);
            result.seconds = (System.nanoTime() - started) / 1e9;
        });
    }

    public Result fitOwn(OwnClass own, AtomicBoolean stop) throws ReflectiveOperationException, InterruptedException {
        ownName = own.name();
        return perform(stop, result -> {
            load();
            long started = System.nanoTime();
            model = own.create(loader, input);
            ask(model, "buildModel", matrices.train);
            result.seconds = (System.nanoTime() - started) / 1e9;
        });
    }

    /** The held-out pairs, from the very matrix that PREA's splitter made, and with PREA's own metrics. */
    public Result predictHeldOut(AtomicBoolean stop) throws ReflectiveOperationException, InterruptedException {
        return perform(stop, result -> {
            Object evaluation = evaluate(matrices.test, input.heldOut(), result);
            for (Method getter : evaluation.getClass().getMethods()) {
                if (getter.getReturnType() == double.class && getter.getParameterCount() == 0) {
                    result.metrics.put(getter.getName(), (Double) getter.invoke(evaluation));
                }
            }
        });
    }

    /** PREA predicts only by evaluating, so the pairs need values. Any will do but 0. */
    public Result predict(Ratings pairs, AtomicBoolean stop) throws ReflectiveOperationException, InterruptedException {
        return perform(stop, result -> evaluateDummies(pairs, pairs, result));
    }

    /** For a class in which one prediction would change the next: each pair alone, with a stream of its own. */
    public Result predictSingly(Ratings pairs, AtomicBoolean stop)
            throws ReflectiveOperationException, InterruptedException {
        return perform(stop, result -> {
            result.predictions = new double[pairs.size()];
            for (int cell = 0; cell < pairs.size(); cell++) {
                Ratings pair = pairs.slice(cell, cell + 1);
                Result one = new Result();
                loader.begin(Seeds.ofPair(seed, pair.users()[0] - 1, pair.items()[0] - 1), transcript.stream());
                evaluateDummies(pair, pair, one);
                result.predictions[cell] = one.predictions[0];
                result.predictionCount += one.predictionCount;
            }
        });
    }

    /**
     * For a class of which nothing is known. It is asked for one user's whole row at a time, with a stream of its own,
     * so that it sees the same question whichever of that user's pairs are wanted.
     */
    public Result predictByRows(Ratings pairs, AtomicBoolean stop)
            throws ReflectiveOperationException, InterruptedException {
        return perform(stop, result -> {
            result.predictions = new double[pairs.size()];
            for (int start = 0; start < pairs.size(); start = pairs.endOfUser(start)) {
                int user = pairs.users()[start];
                long rowSeed = Seeds.ofPair(seed, user - 1, 0);
                loader.begin(rowSeed, transcript.stream());
                OwnClass.reseed(model, rowSeed);
                Result row = new Result();
                evaluateDummies(Ratings.row(user, input.items()), pairs.slice(start, pairs.endOfUser(start)), row);
                System.arraycopy(row.predictions, 0, result.predictions, start, row.predictions.length);
            }
        });
    }

    public Result factors(AtomicBoolean stop) throws ReflectiveOperationException, InterruptedException {
        return perform(stop, result -> result.factors = Factors.of(model));
    }

    /** How many of the pairs have 0 in one of the model's fields, which is a table by user and item. */
    public synchronized int zerosIn(String name, Ratings pairs) throws ReflectiveOperationException {
        Field field = model.getClass().getDeclaredField(name);
        field.setAccessible(true);
        double[][] table = (double[][]) field.get(model);
        int zeros = 0;
        for (int cell = 0; cell < pairs.size(); cell++) {
            zeros += table[pairs.users()[cell]][pairs.items()[cell]] == 0 ? 1 : 0;
        }
        return zeros;
    }

    /** Every call starts from the seed, so asking twice gives the same. PREA's objects bear one call at a time. */
    private synchronized Result perform(AtomicBoolean stop, Step step)
            throws ReflectiveOperationException, InterruptedException {
        Result result = new Result();
        transcript = new Transcript();
        Throwable failure = loader.supervise(() -> step.fill(result), seed, transcript.stream(), stop);
        if (failure instanceof OutOfMemoryError) {
            throw new OutOfMemoryError(failure.getMessage());
        }
        result.failure = failure == null ? null : Failures.describe(failure, toolkit, ownName);
        result.printed = transcript.lines();
        result.rounds = transcript.rounds();
        return result;
    }

    private Object evaluate(Object matrix, Ratings pairs, Result result) throws ReflectiveOperationException {
        Object evaluation = ask(model, "evaluate", matrix);
        if (evaluation == null) {
            throw new Error("evaluate returned null, and not an EvaluationMetrics");
        }
        Object predicted = call(evaluation, "getPrediction");
        if (predicted == null || predicted == matrix) {
            throw new Error("evaluate must give EvaluationMetrics the test matrix, and then a new one of predictions");
        }
        result.predictions = Matrices.read(predicted, pairs);
        result.predictionCount = Matrices.count(predicted);
        return evaluation;
    }

    private void evaluateDummies(Ratings asked, Ratings wanted, Result result) throws ReflectiveOperationException {
        Object matrix = matrices.of(asked);
        loader.hook("dummies").set(null, matrix);
        try {
            evaluate(matrix, wanted, result);
        } finally {
            loader.hook("dummies").set(null, null);
        }
    }

    /** By its exact signature, as a user's class may have overloads, and need not be public. */
    private Object ask(Object recommender, String name, Object matrix) throws ReflectiveOperationException {
        Method method = recommender.getClass().getMethod(name, matrices.type);
        method.setAccessible(true);
        return method.invoke(recommender, matrix);
    }

    private void load() throws ReflectiveOperationException {
        matrices = new Matrices(loader, input);
        transcript.clear(); // the reader's summary
        keepUjmpToOneThread();
    }

    /** More would compete with other models for the cores. */
    private void keepUjmpToOneThread() throws ReflectiveOperationException {
        if (toolkit.classFile(UJMP_SETTINGS) != null) {
            loader.loadClass(UJMP_SETTINGS).getMethod("setNumberOfThreads", int.class).invoke(null, 1);
        }
    }

    private Object build(String[] recipe) throws ReflectiveOperationException {
        Constructor<?> constructor = Reflected.constructor(loader.loadClass(recipe[0]), 3 + recipe.length);
        Class<?>[] types = constructor.getParameterTypes();
        Object[] shared = {input.users(), input.items(), input.high(), input.low()};
        Object[] arguments = Arrays.copyOf(shared, types.length);
        for (int place = shared.length; place < types.length; place++) {
            arguments[place] = argument(recipe[place - 3], types[place]);
        }
        Object built = constructor.newInstance(arguments);
        ask(built, "buildModel", matrices.train);
        return built;
    }

    private Object argument(String text, Class<?> type) throws ReflectiveOperationException {
        return switch (type.isPrimitive() ? type.getName() : text) {
            case "int" -> Integer.valueOf(text);
            case "double" -> Double.valueOf(text);
            case "boolean" -> Boolean.valueOf(text);
            case "@user-means" -> call(matrices.splitter, "getUserRateAverage");
            case "@item-means" -> call(matrices.splitter, "getItemRateAverage");
            case "@test" -> matrices.test;
            case "@anchor" -> anchor;
            default -> text;
        };
    }
}
