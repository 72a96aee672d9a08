package preabridge.bridge;

import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.charset.StandardCharsets;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.regex.Pattern;

/** What a run printed. A diverging LLORMA prints without end, so only the first few distinct lines are kept. */
final class Transcript extends OutputStream {
    private static final Pattern PROGRESS = Pattern.compile("\\d+\t.*");
    private static final int MOST_LINES = 20;
    private static final int LONGEST_LINE = 300;

    private final Set<String> lines = new LinkedHashSet<>();
    private final byte[] line = new byte[LONGEST_LINE];
    private int length;
    private int rounds;

    PrintStream stream() {
        return new PrintStream(this, false, StandardCharsets.UTF_8);
    }

    @Override
    public synchronized void write(int value) {
        if (value == '\n') {
            endLine();
        } else if (length < LONGEST_LINE) {
            line[length++] = (byte) value;
        }
    }

    synchronized void clear() {
        lines.clear();
        length = 0;
    }

    synchronized String[] lines() {
        endLine();
        return lines.toArray(String[]::new);
    }

    /** PREA has no getter for its rounds, but a verbose model prints a numbered line after each. */
    synchronized int rounds() {
        return rounds;
    }

    private void endLine() {
        String text = new String(line, 0, length, StandardCharsets.UTF_8).strip();
        length = 0;
        if (PROGRESS.matcher(text).matches()) {
            rounds++;
        } else if (!text.isEmpty() && lines.size() < MOST_LINES) {
            lines.add(text);
        }
    }
}
