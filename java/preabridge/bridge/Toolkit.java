package preabridge.bridge;

import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The class files of one copy of PREA, and of a user's own recommender if there is one. Python hands them over, so the
 * bytes that it hashed are those that run.
 */
public final class Toolkit {
    private final Map<String, byte[]> originals = new ConcurrentHashMap<>();
    private final Map<String, byte[]> prepared = new ConcurrentHashMap<>();
    private final Set<String> own = ConcurrentHashMap.newKeySet();
    /** Finds the files other than classes on the user's class path. It is never asked for a class. */
    final URLClassLoader resources;

    public Toolkit(URL[] classPath) throws IOException {
        resources = new URLClassLoader(classPath, null);
        for (Class<?> host : List.of(Hooks.class, Draws.class, Pools.class)) {
            for (Class<?> type : host.getNestMembers()) {
                try (InputStream file = host.getResourceAsStream("/" + type.getName().replace('.', '/') + ".class")) {
                    prepared.put(type.getName(), file.readAllBytes());
                }
            }
        }
    }

    public void add(String className, byte[] classFile, boolean isOwn) {
        originals.put(className, classFile);
        if (isOwn) {
            own.add(className);
        }
    }

    boolean isOwn(String className) {
        return own.contains(className);
    }

    /** The class as a model's loader should define it, or null if it is not one of the loader's own. */
    byte[] classFile(String name) {
        if (!originals.containsKey(name)) {
            return prepared.get(name);
        }
        boolean seeded = !name.startsWith("org.ujmp."); // UJMP draws as it loads, which must not move PREA's stream
        try {
            return prepared.computeIfAbsent(name, key -> ClassPatcher.patch(originals.get(key), seeded, isOwn(key)));
        } catch (RuntimeException unreadable) {
            throw new ClassFormatError("the class file of " + name + " is damaged");
        }
    }
}
