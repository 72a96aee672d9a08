package preabridge.bridge;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Inserts calls into one method's Code attribute (JVM specification, 4.7.3): a poll of the stop flag before every
 * backward jump, which makes any loop stoppable, and a seed before every {@code new Random()}. It also turns
 * calls of some instance methods into calls of static ones.
 */
final class CodePatcher {
    /** The numbers are constant-pool indices; {@code generators} are the constructors that need a seed. */
    record Calls(
        int poll, boolean pollsOnEntry, int nextSeed, Set<Integer> generators, Map<Call, Integer> madeStatic) {}

    record Call(int opcode, int method) {}

    /** An instruction, and the method to call before it, or 0. */
    private record Instruction(int at, int length, int call) {}

    static final int INVOKEVIRTUAL = 182;
    static final int INVOKESPECIAL = 183;
    static final int INVOKEINTERFACE = 185;
    private static final int NOP = 0;
    private static final int IINC = 132;
    private static final int TABLESWITCH = 170;
    private static final int LOOKUPSWITCH = 171;
    private static final int INVOKESTATIC = 184;
    private static final int WIDE = 196;
    private static final int GOTO_W = 200;
    private static final int JSR_W = 201;
    /** A call is padded to four bytes, which leaves the alignment of switch tables as it was. */
    private static final int CALL_BYTES = 4;

    private final ByteBuffer code;
    private final Calls calls;
    private final List<Instruction> instructions = new ArrayList<>();
    /** For each old offset, the new one. A jump to an instruction lands on the call before it. */
    private final int[] moved;

    private CodePatcher(ByteBuffer code, Calls calls) {
        this.code = code;
        this.calls = calls;
        moved = new int[code.limit() + 1];
        int inserted = calls.pollsOnEntry() ? CALL_BYTES : 0;
        for (int at = 0; at < code.limit(); at += length(at)) {
            int call = 0;
            if (jumpsBack(at)) {
                call = calls.poll();
            } else if (opcode(at) == INVOKESPECIAL && calls.generators().contains((int) code.getChar(at + 1))) {
                call = calls.nextSeed();
            }
            instructions.add(new Instruction(at, length(at), call));
            moved[at] = at + inserted;
            inserted += call == 0 ? 0 : CALL_BYTES;
        }
        moved[code.limit()] = code.limit() + inserted;
    }

    static byte[] patch(byte[] attribute, ConstantPool pool, Calls calls) {
        ByteBuffer in = ByteBuffer.wrap(attribute);
        int length = in.getInt(4);
        CodePatcher patcher = new CodePatcher(in.slice(8, length), calls);
        int[] moved = patcher.moved;
        if (moved[length] == length && calls.madeStatic().isEmpty()) {
            return attribute;
        }
        ByteBuffer out = ByteBuffer.allocate(3 * attribute.length); // nothing grows more than threefold
        out.putChar((char) (in.getChar() + 2)).putChar(in.getChar()); // the stack gains room for a seed
        out.putInt(moved[length]);
        if (calls.pollsOnEntry()) {
            writeCall(calls.poll(), CALL_BYTES, out);
        }
        patcher.instructions.forEach(instruction -> patcher.write(instruction, out));

        int handlers = in.position(8 + length).getChar();
        out.putChar((char) handlers);
        for (; handlers > 0; handlers--) {
            for (int offsets = 0; offsets < 3; offsets++) { // start, end, handler
                out.putChar((char) moved[in.getChar()]);
            }
            out.putChar(in.getChar());
        }
        writeAttributes(in, out, pool, moved);
        return Arrays.copyOf(out.array(), out.position());
    }

    /** Line numbers are kept for the messages of failures. The other attributes only serve debuggers. */
    private static void writeAttributes(ByteBuffer in, ByteBuffer out, ConstantPool pool, int[] moved) {
        int countAt = out.position();
        out.putChar((char) 0);
        for (int attributes = in.getChar(); attributes > 0; attributes--) {
            char name = in.getChar();
            int end = in.getInt() + in.position();
            boolean frames = pool.text(name).equals("StackMapTable");
            if (frames || pool.text(name).equals("LineNumberTable")) {
                int start = out.putChar(name).putInt(0).position();
                if (frames) {
                    new StackMap(in, out, moved).move();
                } else {
                    out.putChar(in.getChar());
                    while (in.position() < end) {
                        out.putChar((char) moved[in.getChar()]).putChar(in.getChar());
                    }
                }
                out.putInt(start - 4, out.position() - start).putChar(countAt, (char) (out.getChar(countAt) + 1));
            }
            in.position(end);
        }
    }

    private static void writeCall(int method, int bytes, ByteBuffer out) {
        out.put((byte) INVOKESTATIC).putChar((char) method);
        for (int padding = bytes - 3; padding > 0; padding--) {
            out.put((byte) NOP);
        }
    }

    private void write(Instruction instruction, ByteBuffer out) {
        int at = instruction.at();
        if (instruction.call() != 0) {
            writeCall(instruction.call(), CALL_BYTES, out);
        }
        if (instruction.length() >= 3) {
            Integer replacement = calls.madeStatic().get(new Call(opcode(at), code.getChar(at + 1)));
            if (replacement != null) {
                writeCall(replacement, instruction.length(), out);
                return;
            }
        }
        int origin = moved[at] + (instruction.call() == 0 ? 0 : CALL_BYTES);
        int start = out.position();
        out.put(code.slice(at, instruction.length()));
        if (isShortJump(opcode(at))) {
            int distance = moved[at + code.getShort(at + 1)] - origin;
            if (distance != (short) distance) {
                throw new ClassFormatError("a method is too long to be made stoppable");
            }
            out.putShort(start + 1, (short) distance);
        }
        for (int place : longJumps(at)) {
            out.putInt(start + place - at, moved[at + code.getInt(place)] - origin);
        }
    }

    private boolean jumpsBack(int at) {
        if (isShortJump(opcode(at))) {
            return code.getShort(at + 1) <= 0;
        }
        return longJumps(at).stream().anyMatch(place -> code.getInt(place) <= 0);
    }

    /** Where the instruction holds four-byte distances. */
    private List<Integer> longJumps(int at) {
        int opcode = opcode(at);
        if (opcode != TABLESWITCH && opcode != LOOKUPSWITCH) {
            return opcode == GOTO_W || opcode == JSR_W ? List.of(at + 1) : List.of();
        }
        List<Integer> places = new ArrayList<>(List.of(aligned(at)));
        for (int place = aligned(at) + 12; place < at + length(at); place += opcode == TABLESWITCH ? 4 : 8) {
            places.add(place);
        }
        return places;
    }

    private int opcode(int at) {
        return Byte.toUnsignedInt(code.get(at));
    }

    private static int aligned(int switchAt) {
        return (switchAt + 4) & ~3;
    }

    /** The if family, goto and jsr. */
    private static boolean isShortJump(int opcode) {
        return opcode >= 153 && opcode <= 168 || opcode == 198 || opcode == 199;
    }

    /** In bytes, by the opcodes of the JVM specification's chapter 7. */
    private int length(int at) {
        int table = aligned(at);
        return switch (opcode(at)) {
            case 16, 18, 21, 22, 23, 24, 25, 54, 55, 56, 57, 58, 169, 188 -> 2;
            case 17, 19, 20, IINC, 178, 179, 180, 181, 187, 189, 192, 193 -> 3;
            case INVOKEVIRTUAL, INVOKESPECIAL, INVOKESTATIC -> 3;
            case 197 -> 4;
            case INVOKEINTERFACE, 186, GOTO_W, JSR_W -> 5;
            case WIDE -> opcode(at + 1) == IINC ? 6 : 4;
            case TABLESWITCH -> table - at + 12 + 4 * (code.getInt(table + 8) - code.getInt(table + 4) + 1);
            case LOOKUPSWITCH -> table - at + 8 + 8 * code.getInt(table + 4);
            default -> isShortJump(opcode(at)) ? 3 : 1;
        };
    }
}
