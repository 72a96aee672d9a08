package preabridge.bridge;

import java.lang.invoke.MethodType;
import java.lang.reflect.Constructor;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A user's own recommender. Its constructor's further arguments are each a Long, a Double, a Boolean or a String. */
public record OwnClass(String name, Object[] arguments) {
    private static final String RECOMMENDER = "prea.recommender.Recommender";
    /** Where several constructors fit, a number goes to the earliest of these that can hold it. */
    private static final List<Class<?>> NUMBERS = List.of(Integer.class, Long.class, Double.class, Float.class);

    /** Why it cannot be run, or null. None of its code is executed. */
    public String refusal(Toolkit toolkit) {
        ModelLoader loader = new ModelLoader(toolkit);
        try {
            Class<?> type = loader.loadClass(name);
            if (!loader.loadClass(RECOMMENDER).isAssignableFrom(type)) {
                return "it does not implement " + RECOMMENDER;
            }
            if (Modifier.isAbstract(type.getModifiers())) {
                return "it is abstract";
            }
            if (constructor(type, values(1, 1, 1, 1)) == null) {
                return "no constructor takes the user count, the item count, the maximum and the minimum"
                    + Stream.of(arguments).map(value -> ", then " + kind(value)).collect(Collectors.joining())
                    + ". It has " + constructors(type).map(OwnClass::spelt).collect(Collectors.joining(" and "));
            }
            return null;
        } catch (ClassNotFoundException | LinkageError failure) {
            return Failures.describe(failure, toolkit, name);
        }
    }

    Object create(ClassLoader loader, Input input) throws ReflectiveOperationException {
        Object[] values = values(input.users(), input.items(), input.high(), input.low());
        Constructor<?> constructor = constructor(loader.loadClass(name), values);
        constructor.setAccessible(true);
        return constructor.newInstance(converted(values, constructor));
    }

    /** A generator that the model keeps in a field would otherwise carry on from whatever was asked before. */
    static void reseed(Object model, long seed) throws IllegalAccessException {
        Random seeds = new Random(~seed); // `seed` itself is that of the thread's stream
        Class<?> type = model.getClass();
        for (; type.getClassLoader() instanceof ModelLoader; type = type.getSuperclass()) {
            for (Field field : type.getDeclaredFields()) {
                field.setAccessible(true);
                if (field.get(model) instanceof Random generator) {
                    generator.setSeed(seeds.nextLong());
                }
            }
        }
    }

    private Object[] values(long users, long items, long high, long low) {
        return Stream.concat(Stream.of(users, items, high, low), Stream.of(arguments)).toArray();
    }

    private static Stream<Constructor<?>> constructors(Class<?> type) {
        return Stream.of(type.getDeclaredConstructors()).filter(one -> !one.isSynthetic())
            .sorted(Comparator.comparing(OwnClass::widening).thenComparing(OwnClass::spelt));
    }

    private static Constructor<?> constructor(Class<?> type, Object[] values) {
        return constructors(type).filter(one -> converted(values, one) != null).findFirst().orElse(null);
    }

    private static int widening(Constructor<?> constructor) {
        return Stream.of(constructor.getParameterTypes()).mapToInt(type -> NUMBERS.indexOf(boxed(type))).sum();
    }

    /** The values as the constructor takes them, or null if it cannot. */
    private static Object[] converted(Object[] values, Constructor<?> constructor) {
        Class<?>[] types = constructor.getParameterTypes();
        if (types.length != values.length) {
            return null;
        }
        Object[] converted = new Object[values.length];
        Arrays.setAll(converted, place -> converted(values[place], boxed(types[place])));
        return Arrays.asList(converted).contains(null) ? null : converted;
    }

    private static Object converted(Object value, Class<?> type) {
        if (value instanceof Long whole && type == Integer.class && whole == whole.intValue()) {
            return whole.intValue();
        }
        if (value instanceof Number number && type == Double.class) {
            return number.doubleValue();
        }
        if (value instanceof Number number && type == Float.class) {
            return number.floatValue();
        }
        return type == value.getClass() ? value : null;
    }

    private static Class<?> boxed(Class<?> type) {
        return MethodType.methodType(type).wrap().returnType();
    }

    private static String kind(Object value) {
        return value instanceof String ? "the text \"" + value + "\"" : value.toString();
    }

    private static String spelt(Constructor<?> constructor) {
        return Stream.of(constructor.getParameterTypes()).map(Class::getSimpleName)
            .collect(Collectors.joining(", ", constructor.getDeclaringClass().getSimpleName() + "(", ")"));
    }
}
