package preabridge.bridge;

import static preabridge.bridge.Reflected.call;
import static preabridge.bridge.Reflected.create;

import java.lang.reflect.Constructor;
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
    /** Where {@code arff} is null, PREA's matrix is filled from {@code all}; its own splitter reads {@code split}. */
    public record Input(
        int users, int items, int low, int high, Ratings all, Ratings heldOut, String arff, String split) {}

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

    private static final String MATRIX = "prea.data.structure.SparseMatrix";
    private static final String UJMP_SETTINGS = "org.ujmp.core.util.UJMPSettings";

    private final Toolkit toolkit;
    private final ModelLoader loader;
    private final Input input;
    private final long seed;
    private Transcript transcript;
    private Object train;
    private Object test;
    private Object splitter;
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
            transcript.clear(); // the reader's summary
            keepUjmpOnThisThread();
            long started = System.nanoTime();
            if (anchorRecipe.length > 0) {
                anchor = build(anchorRecipe);
            }
            model = build(recipe);
            result.seconds = (System.nanoTime() - started) / 1e9;
        });
    }

    /** The held-out pairs, from the very matrix that PREA's splitter made, and with PREA's own metrics. */
    public Result predictHeldOut(AtomicBoolean stop) throws ReflectiveOperationException, InterruptedException {
        return perform(stop, result -> {
            Object evaluation = evaluate(test, input.heldOut(), result);
            for (Method getter : evaluation.getClass().getMethods()) {
                if (getter.getReturnType() == double.class && getter.getParameterCount() == 0) {
                    result.metrics.put(getter.getName(), (Double) getter.invoke(evaluation));
                }
            }
        });
    }

    /** PREA predicts only by evaluating, so the pairs need values. Any will do but 0. */
    public Result predict(Ratings pairs, AtomicBoolean stop) throws ReflectiveOperationException, InterruptedException {
        return perform(stop, result -> evaluate(matrixOf(pairs), pairs, result));
    }

    /** For a class in which one prediction would change the next: each pair alone, with a stream of its own. */
    public Result predictSingly(Ratings pairs, AtomicBoolean stop)
            throws ReflectiveOperationException, InterruptedException {
        return perform(stop, result -> {
            result.predictions = new double[pairs.size()];
            for (int cell = 0; cell < pairs.size(); cell++) {
                int user = pairs.users()[cell];
                int item = pairs.items()[cell];
                Ratings pair = new Ratings(new int[] {user}, new int[] {item}, new double[] {pairs.values()[cell]});
                Result one = new Result();
                loader.begin(Seeds.ofPair(seed, user - 1, item - 1), transcript.stream());
                evaluate(matrixOf(pair), pair, one);
                result.predictions[cell] = one.predictions[0];
                result.predictionCount += one.predictionCount;
            }
        });
    }

    public Result factors(AtomicBoolean stop) throws ReflectiveOperationException, InterruptedException {
        return perform(stop, result -> result.factors = Factors.of(model));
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
        result.failure = failure == null ? null : describe(failure);
        result.printed = transcript.lines();
        result.rounds = transcript.rounds();
        return result;
    }

    private static String describe(Throwable failure) {
        if (failure.getClass() == Error.class) {
            return failure.getMessage();
        }
        for (StackTraceElement frame : failure.getStackTrace()) {
            if (frame.getClassName().startsWith("prea.recommender.")) {
                return failure + ", in " + frame.getClassName() + "." + frame.getMethodName();
            }
        }
        return failure.toString();
    }

    private Object evaluate(Object matrix, Ratings pairs, Result result) throws ReflectiveOperationException {
        Object evaluation = call(model, "evaluate", matrix);
        Object predicted = call(evaluation, "getPrediction");
        result.predictions = read(predicted, pairs);
        result.predictionCount = count(predicted);
        return evaluation;
    }

    private Object matrixOf(Ratings ratings) throws ReflectiveOperationException {
        Object matrix = create(loader.loadClass(MATRIX), input.users() + 1, input.items() + 1);
        Method set = matrix.getClass().getMethod("setValue", int.class, int.class, double.class);
        for (int cell = 0; cell < ratings.size(); cell++) {
            set.invoke(matrix, ratings.users()[cell], ratings.items()[cell], ratings.values()[cell]);
        }
        return matrix;
    }

    private void load() throws ReflectiveOperationException {
        train = input.arff() == null ? matrixOf(input.all()) : readArff();
        int[] shape = (int[]) call(train, "length");
        require("users", shape[0] - 1, input.users());
        require("items", shape[1] - 1, input.items());
        requireSame("ratings", train, input.all());
        Class<?> predefined = loader.loadClass("prea.data.splitter.PredefinedSplit");
        splitter = create(predefined, train, input.split(), input.high(), input.low());
        test = call(splitter, "getTestMatrix");
        requireSame("test ratings", test, input.heldOut());
        require("training ratings", count(train), input.all().size() - input.heldOut().size());
    }

    private Object readArff() throws ReflectiveOperationException {
        Class<?> main = loader.loadClass("prea.main.Prea");
        main.getField("userCount").setInt(null, input.users()); // an edited 2.0 insists on knowing it beforehand
        Method reader = main.getDeclaredMethod("readArff", String.class);
        reader.setAccessible(true);
        reader.invoke(null, input.arff());
        return main.getField("rateMatrix").get(null);
    }

    /** Its pool of threads would outlive the call, and compete with other models for the cores. */
    private void keepUjmpOnThisThread() throws ReflectiveOperationException {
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
        call(built, "buildModel", train);
        return built;
    }

    private Object argument(String text, Class<?> type) throws ReflectiveOperationException {
        return switch (type.isPrimitive() ? type.getName() : text) {
            case "int" -> Integer.valueOf(text);
            case "double" -> Double.valueOf(text);
            case "boolean" -> Boolean.valueOf(text);
            case "@user-means" -> call(splitter, "getUserRateAverage");
            case "@item-means" -> call(splitter, "getItemRateAverage");
            case "@test" -> test;
            case "@anchor" -> anchor;
            default -> text;
        };
    }

    private static double[] read(Object matrix, Ratings cells) throws ReflectiveOperationException {
        Method get = matrix.getClass().getMethod("getValue", int.class, int.class);
        double[] values = new double[cells.size()];
        for (int cell = 0; cell < values.length; cell++) {
            values[cell] = (Double) get.invoke(matrix, cells.users()[cell], cells.items()[cell]);
        }
        return values;
    }

    private static int count(Object matrix) throws ReflectiveOperationException {
        return (Integer) call(matrix, "itemCount");
    }

    private static void requireSame(String what, Object matrix, Ratings given) throws ReflectiveOperationException {
        require(what, count(matrix), given.size());
        if (!Arrays.equals(read(matrix, given), given.values())) {
            throw new Error("it loaded other " + what + " than it was given");
        }
    }

    private static void require(String what, int loaded, int given) {
        if (loaded != given) {
            throw new Error("it loaded " + loaded + " " + what + ", not " + given);
        }
    }
}
