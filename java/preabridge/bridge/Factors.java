package preabridge.bridge;

import static preabridge.bridge.Reflected.call;

import java.lang.reflect.Field;
import java.lang.reflect.Method;

/** A row of factors for each user and each item, counted from 0, with the rows laid end to end. */
public record Factors(double[] users, double[] items, double offset) {
    /** Null unless the class that makes the model's predictions is also the one that keeps its factors. */
    static Factors of(Object model) throws ReflectiveOperationException {
        Class<?> predictor = Reflected.method(model.getClass(), "evaluate", 1).getDeclaringClass();
        try {
            Object byUser = predictor.getDeclaredMethod("getU").invoke(model);
            Object byFactor = predictor.getDeclaredMethod("getV").invoke(model);
            Field offset = predictor.getDeclaredField("offset");
            offset.setAccessible(true);
            return new Factors(rows(byUser, false), rows(byFactor, true), offset.getDouble(model));
        } catch (NoSuchMethodException | NoSuchFieldException absent) {
            return null;
        }
    }

    /** PREA counts users and items from 1, but factors from 0. */
    private static double[] rows(Object matrix, boolean transposed) throws ReflectiveOperationException {
        int[] shape = (int[]) call(matrix, "length");
        int count = shape[transposed ? 1 : 0] - 1;
        int factors = shape[transposed ? 0 : 1];
        Method get = Reflected.method(matrix.getClass(), "getValue", 2);
        double[] values = new double[Math.multiplyExact(count, factors)];
        for (int cell = 0; cell < values.length; cell++) {
            int row = cell / factors + 1;
            int factor = cell % factors;
            values[cell] = (Double) (transposed ? get.invoke(matrix, factor, row) : get.invoke(matrix, row, factor));
        }
        return values;
    }
}
