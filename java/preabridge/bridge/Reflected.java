package preabridge.bridge;

import java.lang.reflect.Constructor;
import java.lang.reflect.Method;

/** Calls by name and number of arguments, as this code is compiled without PREA. */
final class Reflected {
    private Reflected() {}

    static Constructor<?> constructor(Class<?> type, int arguments) throws NoSuchMethodException {
        for (Constructor<?> constructor : type.getConstructors()) {
            if (constructor.getParameterCount() == arguments) {
                return constructor;
            }
        }
        throw new NoSuchMethodException("a constructor of " + type.getName() + " with " + arguments + " parameters");
    }

    static Object create(Class<?> type, Object... arguments) throws ReflectiveOperationException {
        return constructor(type, arguments.length).newInstance(arguments);
    }

    static Object call(Object target, String name, Object... arguments) throws ReflectiveOperationException {
        return method(target.getClass(), name, arguments.length).invoke(target, arguments);
    }

    static Method method(Class<?> type, String name, int arguments) throws NoSuchMethodException {
        for (Method method : type.getMethods()) {
            if (method.getName().equals(name) && method.getParameterCount() == arguments) {
                return method;
            }
        }
        throw new NoSuchMethodException(type.getName() + "." + name);
    }
}
