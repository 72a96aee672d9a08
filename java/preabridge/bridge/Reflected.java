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
        for (Method method : target.getClass().getMethods()) {
            if (method.getName().equals(name) && method.getParameterCount() == arguments.length) {
                return method.invoke(target, arguments);
            }
        }
        throw new NoSuchMethodException(target.getClass().getName() + "." + name);
    }
}
