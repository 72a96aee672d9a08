package preabridge.bridge;

import java.nio.ByteBuffer;

/** Copies a StackMapTable (JVM specification, 4.7.4) to new offsets, so that patched code is still verified. */
record StackMap(ByteBuffer in, ByteBuffer out, int[] moved) {
    private static final int ONE_ITEM = 64;
    private static final int ONE_ITEM_EXTENDED = 247;
    private static final int SAME_EXTENDED = 251;
    private static final int FULL = 255;
    private static final int OBJECT = 7;
    private static final int UNINITIALISED = 8;

    void move() {
        int offset = -1;
        int previous = -1;
        for (int frames = copyShort(); frames > 0; frames--) {
            int kind = Byte.toUnsignedInt(in.get());
            if (kind < 2 * ONE_ITEM) {
                // These hold their distance in the kind itself, where a longer one may not fit.
                offset += kind % ONE_ITEM + 1;
                kind = kind < ONE_ITEM ? SAME_EXTENDED : ONE_ITEM_EXTENDED;
            } else {
                offset += in.getChar() + 1;
            }
            out.put((byte) kind).putChar((char) (moved[offset] - previous - 1));
            previous = moved[offset];
            if (kind == FULL) {
                copyTypes(copyShort()); // locals
                copyTypes(copyShort()); // stack
            } else {
                copyTypes(kind == ONE_ITEM_EXTENDED ? 1 : kind - SAME_EXTENDED);
            }
        }
    }

    private void copyTypes(int count) {
        for (; count > 0; count--) {
            byte type = in.get();
            out.put(type);
            if (type == OBJECT) {
                copyShort();
            } else if (type == UNINITIALISED) {
                out.putChar((char) moved[in.getChar()]);
            }
        }
    }

    private int copyShort() {
        char value = in.getChar();
        out.putChar(value);
        return value;
    }
}
