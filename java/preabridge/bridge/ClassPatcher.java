package preabridge.bridge;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** Rewrites a class, in memory, so that it goes through {@link Hooks} for whatever reaches beyond its own run. */
final class ClassPatcher {
    private final ByteBuffer in;
    private final ConstantPool pool;
    private final ByteArrayOutputStream body = new ByteArrayOutputStream();
    private final Set<Integer> generators = new HashSet<>();
    private final Map<CodePatcher.Call, Integer> madeStatic = new HashMap<>();

    private ClassPatcher(byte[] original) {
        in = ByteBuffer.wrap(original).position(8);
        pool = new ConstantPool(in);
    }

    /**
     * With {@code seeded}, the class's random draws come from the run's stream. A user's {@code own} class also checks
     * the stop flag as each method begins, since it may recurse, or be called from a loop of Java's, without end.
     */
    static byte[] patch(byte[] original, boolean seeded, boolean own) {
        ClassPatcher patcher = new ClassPatcher(original);
        patcher.redirect(seeded);
        patcher.rewriteBody(own);
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        out.write(original, 0, 8);
        patcher.pool.write(out);
        out.writeBytes(patcher.body.toByteArray());
        return out.toByteArray();
    }

    private void redirect(boolean seeded) {
        int size = pool.size();
        for (int index = 1; index < size; index++) { // before the members that they refer to change
            String member = pool.handled(index);
            if (seeded && Redirects.GENERATORS.containsKey(member)) {
                pool.repointHandle(index, Redirects.GENERATORS.get(member));
            } else if (member.startsWith("java/lang/Runtime.") && Redirects.INSTANCE.containsKey(member)) {
                pool.repointHandle(index, Redirects.INSTANCE.get(member));
            }
        }
        for (int index = 1; index < size; index++) {
            redirectMember(index, seeded);
        }
        if (seeded) {
            pool.rename(Redirects.LOCAL_RANDOM, Redirects.DRAWS);
        }
    }

    private void redirectMember(int index, boolean seeded) {
        String member = pool.member(index);
        if (Redirects.STATIC.containsKey(member)) {
            pool.repoint(index, Redirects.STATIC.get(member));
        } else if (Redirects.INSTANCE.containsKey(member)) {
            int replacement = pool.addMethod(Redirects.INSTANCE.get(member));
            madeStatic.put(new CodePatcher.Call(CodePatcher.INVOKEVIRTUAL, index), replacement);
            madeStatic.put(new CodePatcher.Call(CodePatcher.INVOKEINTERFACE, index), replacement);
            if (member.equals(Redirects.MEASURE)) { // for the others, this would be a call through super
                madeStatic.put(new CodePatcher.Call(CodePatcher.INVOKESPECIAL, index), replacement);
            }
        } else if (seeded && Redirects.DRAWING.containsKey(member)) {
            pool.repoint(index, Redirects.DRAWING.get(member));
        } else if (seeded && Redirects.GENERATORS.containsKey(member)) {
            pool.repoint(index, member.replace("()V", "(J)V")); // CodePatcher supplies the seed
            generators.add(index);
        } else if (!Redirects.sequential(member).equals(member)) {
            pool.repoint(index, Redirects.sequential(member));
        }
    }

    private void rewriteBody(boolean pollsOnEntry) {
        int poll = pool.addMethod(Redirects.HOOKS + ".poll:()V");
        int nextSeed = pool.addMethod(Redirects.DRAWS + ".nextSeed:()J");
        CodePatcher.Calls calls = new CodePatcher.Calls(poll, pollsOnEntry, nextSeed, generators, madeStatic);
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
