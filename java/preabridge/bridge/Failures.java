package preabridge.bridge;

import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Says what went wrong in a model, and where. */
final class Failures {
    private static final int MOST_CAUSES = 20; // a chain of causes may be a circle

    private Failures() {}

    /** {@code ownName} is the user's class, or null. Its package is looked for first, as it may have libraries. */
    static String describe(Throwable failure, Toolkit toolkit, String ownName) {
        Throwable root = Stream.iterate(failure, cause -> cause != null, Throwable::getCause).limit(MOST_CAUSES)
            .reduce((outer, inner) -> inner).orElseThrow();
        Predicate<String> own = toolkit::isOwn;
        return what(root) + frame(root, own.and(name -> packageOf(name).equals(packageOf(ownName))))
            .or(() -> frame(root, own))
            .map(frame -> method(frame) + " (" + frame.getFileName() + ":" + frame.getLineNumber() + ")")
            .or(() -> frame(root, name -> name.startsWith("prea.recommender.") && !isOurs(root)).map(Failures::method))
            .orElse("").replace(" (null:-1)", ""); // compiled without line numbers
    }

    private static String what(Throwable root) {
        if (root instanceof ClassNotFoundException) {
            return "it needs the class " + root.getMessage() + ", which is not on its class path";
        }
        if (root instanceof NoSuchMethodError || root instanceof NoSuchFieldError) {
            return root + ". Was it compiled against another copy of PREA, or of a library?";
        }
        return isOurs(root) || root instanceof UnsupportedClassVersionError ? root.getMessage() : root.toString();
    }

    /** The bridge throws plain Errors, whose text is written for users. */
    private static boolean isOurs(Throwable root) {
        return root.getClass() == Error.class && root.getMessage() != null;
    }

    private static Optional<StackTraceElement> frame(Throwable failure, Predicate<String> wanted) {
        return Stream.of(failure.getStackTrace()).filter(frame -> wanted.test(frame.getClassName())).findFirst();
    }

    private static String method(StackTraceElement frame) {
        return ", in " + frame.getClassName() + "." + frame.getMethodName();
    }

    private static String packageOf(String className) {
        return className.substring(0, className.lastIndexOf('.') + 1);
    }
}
