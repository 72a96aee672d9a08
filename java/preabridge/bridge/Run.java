package preabridge.bridge;

import static preabridge.bridge.Reflected.call;
import static preabridge.bridge.Reflected.create;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * One fit and evaluation by the original PREA. Only numbers, text and arrays of them come in and go out: JPype would
 * keep for ever the loader of any class that it saw.
 */
public final class Run {
    /** Where {@code arff} is null, PREA's matrix is filled from {@code all}; its own splitter reads {@code split}. */
    public record Input(
        int users, int items, int low, int high, Ratings all, Ratings test, String arff, String split) {}

    /**
     * {@code model} and {@code anchor} are each a class name and then its constructor's arguments after the first
     * four. The anchor, which may be empty, is a model that is fitted first and handed to the other.
     */
    public record Recipe(String[] model, String[] anchor, String[] getters) {}

    /** {@code predictions} is 0 where PREA stored none. With a {@code failure}, only {@code printed} is filled. */
    public static final class Result {
        public String failure;
        public String[] printed;
        public double[] predictions;
        public int predictionCount;
        public double[] metrics;
        public int rounds;
        public double fitSeconds;
        public double evaluateSeconds;
    }

    private static final String MATRIX = "prea.data.structure.SparseMatrix";
    private static final String UJMP_SETTINGS = "org.ujmp.core.util.UJMPSettings";

    private final Toolkit toolkit;
    private final RunLoader loader;
    private final Input input;
    private final Transcript transcript = new Transcript();
    private final Result result = new Result();
    private Object train;
    private Object test;
    private Object splitter;
    private Object anchor;

    private Run(Toolkit toolkit, Input input) {
        this.toolkit = toolkit;
        loader = new RunLoader(toolkit);
        this.input = input;
    }

    public static Result execute(Toolkit toolkit, Input input, Recipe recipe, long seed, AtomicBoolean stop)
            throws ReflectiveOperationException, InterruptedException {
        Run run = new Run(toolkit, input);
        Throwable failure = run.loader.supervise(() -> run.perform(recipe), seed, run.transcript.stream(), stop);
        if (failure instanceof OutOfMemoryError) {
            throw new OutOfMemoryError(failure.getMessage());
        }
        run.result.failure = failure == null ? null : describe(failure);
        run.result.printed = run.transcript.lines();
        run.result.rounds = run.transcript.rounds();
        return run.result;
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

    private void perform(Recipe recipe) throws ReflectiveOperationException {
        load();
        transcript.clear(); // the reader's summary
        keepUjmpOnThisThread();
        long started = System.nanoTime();
        if (recipe.anchor().length > 0) {
            anchor = fit(recipe.anchor());
        }
        Object model = fit(recipe.model());
        long fitted = System.nanoTime();
        Object evaluation = call(model, "evaluate", test);
        result.metrics = new double[recipe.getters().length];
        for (int metric = 0; metric < result.metrics.length; metric++) {
            result.metrics[metric] = (Double) call(evaluation, recipe.getters()[metric]);
        }
        result.fitSeconds = (fitted - started) / 1e9;
        result.evaluateSeconds = (System.nanoTime() - fitted) / 1e9;
        Object predicted = call(evaluation, "getPrediction");
        result.predictions = read(predicted, input.test());
        result.predictionCount = count(predicted);
    }

    private void load() throws ReflectiveOperationException {
        if (input.arff() == null) {
            train = create(loader.loadClass(MATRIX), input.users() + 1, input.items() + 1);
            Method set = train.getClass().getMethod("setValue", int.class, int.class, double.class);
            Ratings all = input.all();
            for (int cell = 0; cell < all.size(); cell++) {
                set.invoke(train, all.users()[cell], all.items()[cell], all.values()[cell]);
            }
        } else {
            readArff();
        }
        int[] shape = (int[]) call(train, "length");
        require("users", shape[0] - 1, input.users());
        require("items", shape[1] - 1, input.items());
        requireSame("ratings", train, input.all());
        Class<?> predefined = loader.loadClass("prea.data.splitter.PredefinedSplit");
        splitter = create(predefined, train, input.split(), input.high(), input.low());
        test = call(splitter, "getTestMatrix");
        requireSame("test ratings", test, input.test());
        require("training ratings", count(train), input.all().size() - input.test().size());
    }

    private void readArff() throws ReflectiveOperationException {
        Class<?> main = loader.loadClass("prea.main.Prea");
        main.getField("userCount").setInt(null, input.users()); // an edited 2.0 insists on knowing it beforehand
        Method reader = main.getDeclaredMethod("readArff", String.class);
        reader.setAccessible(true);
        reader.invoke(null, input.arff());
        train = main.getField("rateMatrix").get(null);
    }

    /** Its pool of threads would outlive the run, and compete with other runs for the cores. */
    private void keepUjmpOnThisThread() throws ReflectiveOperationException {
        if (toolkit.classFile(UJMP_SETTINGS) != null) {
            loader.loadClass(UJMP_SETTINGS).getMethod("setNumberOfThreads", int.class).invoke(null, 1);
        }
    }

    private Object fit(String[] recipe) throws ReflectiveOperationException {
        Constructor<?> constructor = Reflected.constructor(loader.loadClass(recipe[0]), 3 + recipe.length);
        Class<?>[] types = constructor.getParameterTypes();
        Object[] shared = {input.users(), input.items(), input.high(), input.low()};
        Object[] arguments = Arrays.copyOf(shared, types.length);
        for (int place = shared.length; place < types.length; place++) {
            arguments[place] = argument(recipe[place - 3], types[place]);
        }
        Object model = constructor.newInstance(arguments);
        call(model, "buildModel", train);
        return model;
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
