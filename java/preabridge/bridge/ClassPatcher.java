package preabridge.bridge;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Map;

/** Rewrites a class, in memory, so that it goes through {@link Hooks} for whatever reaches beyond its own run. */
final class ClassPatcher {
    private static final String HOOKS = Hooks.class.getName().replace('.', '/');
    private static final String MATH_RANDOM = "java/lang/Math.random:()D";
    private static final String NEW_RANDOM = "java/util/Random.<init>:()V";
    private static final String OUTPUT = HOOKS + ".out:Ljava/io/PrintStream;";
    private static final Map<String, String> REDIRECTS = Map.of(
        "java/lang/System.out:Ljava/io/PrintStream;", OUTPUT,
        "java/lang/System.err:Ljava/io/PrintStream;", OUTPUT,
        "java/lang/System.exit:(I)V", HOOKS + ".exit:(I)V",
        "java/lang/System.setProperty:(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;",
            HOOKS + ".setProperty:(Ljava/lang/String;Ljava/lang/String;)Ljava/lang/String;",
        "java/util/Locale.setDefault:(Ljava/util/Locale;)V", HOOKS + ".setDefault:(Ljava/util/Locale;)V");

    private final ByteBuffer in;
    private final ConstantPool pool;
    private final ByteArrayOutputStream body = new ByteArrayOutputStream();
    private int newRandom;

    private ClassPatcher(byte[] original) {
        in = ByteBuffer.wrap(original).position(8);
        pool = new ConstantPool(in);
    }

    /** With {@code seeded}, the class's random draws come from the run's stream. */
    static byte[] patch(byte[] original, boolean seeded) {
        ClassPatcher patcher = new ClassPatcher(original);
        patcher.redirect(seeded);
        patcher.rewriteBody();
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(original, 0, 8);
        patcher.pool.write(out);
        out.writeBytes(patcher.body.toByteArray());
        return out.toByteArray();
    }

    private void redirect(boolean seeded) {
        for (int index = pool.size() - 1; index > 0; index--) {
            String member = pool.member(index);
            if (REDIRECTS.containsKey(member)) {
                pool.repoint(index, REDIRECTS.get(member));
            } else if (seeded && member.equals(MATH_RANDOM)) {
                pool.repoint(index, HOOKS + ".random:()D");
            } else if (seeded && member.equals(NEW_RANDOM)) {
                pool.repoint(index, "java/util/Random.<init>:(J)V"); // CodePatcher supplies the seed
                newRandom = index;
            }
        }
    }

    private void rewriteBody() {
        CodePatcher.Calls calls = new CodePatcher.Calls(
            pool.addMethod(HOOKS + ".poll:()V"), pool.addMethod(HOOKS + ".nextSeed:()J"), newRandom);
        copy(6); // access flags, this class, superclass
        copy(2 * copyShort()); // interfaces
        rewriteMembers(calls); // fields
        rewriteMembers(calls); // methods
        copy(in.remaining());
    }

    private void rewriteMembers(CodePatcher.Calls calls) {
        for (int members = copyShort(); members > 0; members--) {
            copy(6); // access flags, name, descriptor
            for (int attributes = copyShort(); attributes > 0; attributes--) {
                String name = pool.text(copyShort());
                byte[] content = new byte[in.getInt()];
                in.get(content);
                if (name.equals("Code")) {
                    content = CodePatcher.patch(content, pool, calls);
                }
                body.writeBytes(ByteBuffer.allocate(4).putInt(content.length).array());
                body.writeBytes(content);
            }
        }
    }

    private int copyShort() {
        copy(2);
        return in.getChar(in.position() - 2);
    }

    private void copy(int length) {
        body.write(in.array(), in.position(), length);
        in.position(in.position() + length);
    }
}
