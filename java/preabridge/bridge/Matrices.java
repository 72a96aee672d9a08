package preabridge.bridge;

import static preabridge.bridge.Reflected.call;
import static preabridge.bridge.Reflected.create;

import java.lang.reflect.Method;
import java.util.Arrays;

/** One model's ratings, as PREA's own reader and splitter load them, and the way into and out of its matrices. */
final class Matrices {
    final Class<?> type;
    final Object train;
    final Object test;
    final Object splitter;
    private final ClassLoader loader;
    private final Input input;

    /** Whatever was not loaded as it was given is an Error. */
    Matrices(ClassLoader loader, Input input) throws ReflectiveOperationException {
        this.loader = loader;
        this.input = input;
        type = loader.loadClass("prea.data.structure.SparseMatrix");
        train = input.arff() == null ? of(input.all()) : readArff();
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

    Object of(Ratings ratings) throws ReflectiveOperationException {
        Object matrix = create(type, input.users() + 1, input.items() + 1);
        Method set = matrix.getClass().getMethod("setValue", int.class, int.class, double.class);
        for (int cell = 0; cell < ratings.size(); cell++) {
            set.invoke(matrix, ratings.users()[cell], ratings.items()[cell], ratings.values()[cell]);
        }
        return matrix;
    }

    static double[] read(Object matrix, Ratings cells) throws ReflectiveOperationException {
        Method get = matrix.getClass().getMethod("getValue", int.class, int.class);
        double[] values = new double[cells.size()];
        for (int cell = 0; cell < values.length; cell++) {
            values[cell] = (Double) get.invoke(matrix, cells.users()[cell], cells.items()[cell]);
        }
        return values;
    }

    static int count(Object matrix) throws ReflectiveOperationException {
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
