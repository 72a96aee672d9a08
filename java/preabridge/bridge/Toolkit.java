package preabridge.bridge;

import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/** The class files of one copy of PREA. Python hands them over, so the bytes that it hashed are those that run. */
public final class Toolkit {
    private final Map<String, byte[]> originals = new ConcurrentHashMap<>();
    private final Map<String, byte[]> prepared = new ConcurrentHashMap<>();

    public Toolkit() throws IOException {
        for (String name : new String[] {Hooks.class.getName(), Hooks.class.getName() + "$1"}) {
            try (InputStream file = Hooks.class.getResourceAsStream("/" + name.replace('.', '/') + ".class")) {
                prepared.put(name, file.readAllBytes());
            }
        }
    }

    public void add(String className, byte[] classFile) {
        originals.put(className, classFile);
    }

    /** The class as a model's loader should define it, or null if it is not one of the loader's own. */
    byte[] classFile(String name) {
        if (!originals.containsKey(name)) {
            return prepared.get(name);
        }
        // UJMP draws as it loads, which must not move PREA's stream.
        return prepared.computeIfAbsent(name, key -> ClassPatcher.patch(originals.get(key), key.startsWith("prea.")));
    }
}
