package preabridge.bridge;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** A class file's constant pool (JVM specification, 4.4), which can be read, repointed and added to. */
final class ConstantPool {
    private static final int TEXT = 1;
    private static final int LONG = 5;
    private static final int DOUBLE = 6;
    private static final int CLASS = 7;
    private static final int FIELD = 9;
    private static final int METHOD = 10;
    private static final int INTERFACE_METHOD = 11;
    private static final int NAME_AND_TYPE = 12;
    private static final int METHOD_HANDLE = 15;
    private static final byte STATIC_HANDLE = 6;
    private static final byte[] UNUSED = {};

    /** Each entry with its tag. Index 0, and the index after a long or double, are unused. */
    private final List<byte[]> entries = new ArrayList<>();

    ConstantPool(ByteBuffer in) {
        int count = in.getChar();
        entries.add(UNUSED);
        while (entries.size() < count) {
            int tag = in.get(in.position());
            byte[] entry = new byte[switch (tag) {
                case TEXT -> 3 + in.getChar(in.position() + 1);
                case CLASS, 8, 16, 19, 20 -> 3;
                case METHOD_HANDLE -> 4;
                case LONG, DOUBLE -> 9;
                default -> 5;
            }];
            in.get(entry);
            entries.add(entry);
            if (tag == LONG || tag == DOUBLE) {
                entries.add(UNUSED);
            }
        }
    }

    int size() {
        return entries.size();
    }

    String text(int index) {
        byte[] entry = entries.get(index);
        return new String(entry, 3, entry.length - 3, StandardCharsets.UTF_8);
    }

    /** A field or method as "owner.name:descriptor", or "" for any other entry. */
    String member(int index) {
        byte[] entry = entries.get(index);
        if (entry == UNUSED || entry[0] != FIELD && entry[0] != METHOD && entry[0] != INTERFACE_METHOD) {
            return "";
        }
        int nameAndType = link(index, 1);
        return text(link(link(index, 0), 0)) + "." + text(link(nameAndType, 0)) + ":" + text(link(nameAndType, 1));
    }

    /** Makes a field or method entry refer to another of the same kind, given as {@link #member} gives it. */
    void repoint(int index, String member) {
        entries.set(index, reference(entries.get(index)[0], member));
    }

    /** The member that a method handle, as of {@code Random::new}, refers to, or "" for any other entry. */
    String handled(int index) {
        byte[] entry = entries.get(index);
        return entry == UNUSED || entry[0] != METHOD_HANDLE ? "" : member(ByteBuffer.wrap(entry).getChar(2));
    }

    void repointHandle(int index, String staticMethod) {
        ByteBuffer entry = ByteBuffer.allocate(4).put((byte) METHOD_HANDLE).put(STATIC_HANDLE);
        entries.set(index, entry.putChar((char) addMethod(staticMethod)).array());
    }

    /** Puts one class for another, in descriptors too. */
    void rename(String from, String to) {
        for (int index = 1; index < size(); index++) {
            if (entries.get(index) != UNUSED && entries.get(index)[0] == TEXT && text(index).contains(from)) {
                entries.set(index, textEntry(text(index).replace(from, to)));
            }
        }
    }

    int addMethod(String member) {
        return add(reference(METHOD, member));
    }

    void write(ByteArrayOutputStream out) {
        out.writeBytes(ByteBuffer.allocate(2).putChar((char) entries.size()).array());
        entries.forEach(out::writeBytes);
    }

    private byte[] reference(int tag, String member) {
        String[] parts = member.split("[.:]");
        int owner = add(linked(CLASS, addText(parts[0])));
        return linked(tag, owner, add(linked(NAME_AND_TYPE, addText(parts[1]), addText(parts[2]))));
    }

    private int link(int index, int which) {
        return ByteBuffer.wrap(entries.get(index)).getChar(1 + 2 * which);
    }

    private static byte[] linked(int tag, int... links) {
        ByteBuffer entry = ByteBuffer.allocate(1 + 2 * links.length).put((byte) tag);
        for (int link : links) {
            entry.putChar((char) link);
        }
        return entry.array();
    }

    private int addText(String text) {
        return add(textEntry(text));
    }

    private static byte[] textEntry(String text) {
        byte[] bytes = text.getBytes(StandardCharsets.UTF_8);
        ByteBuffer entry = ByteBuffer.allocate(3 + bytes.length).put((byte) TEXT).putChar((char) bytes.length);
        return entry.put(bytes).array();
    }

    private int add(byte[] entry) {
        entries.add(entry);
        return entries.size() - 1;
    }
}
