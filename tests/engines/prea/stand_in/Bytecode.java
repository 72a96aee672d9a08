package prea.recommender;

import java.util.function.LongUnaryOperator;

/** Loops around every construct whose offsets the patcher has to move. */
public class Bytecode {
    public static double checksum() {
        long sum = 1_234_567_890_123L;
        LongUnaryOperator mix = value -> value * 31 % 1_000_000_007;
        int[][] grid = new int[3][4];
        outer:
        for (int step = 0; step < 40_000; step += 1000) {
            int turn = step / 1000;
            switch (turn % 4) {
                case 0:
                    do {
                        sum += 3;
                    } while (sum % 5 != 0);
                    break;
                case 1:
                    continue outer;
                case 2:
                    sum ^= grid[turn % 3][turn % 4]++;
                    // fall through
                default:
                    sum += 0.5 * turn;
            }
            switch (step) {
                case 2000 -> {
                    for (int inner = 0; inner < 3; inner++) {
                        sum += inner;
                    }
                }
                case 31_000 -> sum -= 17;
                default -> sum++;
            }
            try {
                for (Object cell = grid; cell != null; cell = null) {
                    sum += 100 / (turn % 3);
                }
            } catch (ArithmeticException error) {
                sum += 11;
            } finally {
                sum = mix.applyAsLong(sum);
            }
            sum += new StringBuilder(turn % 2 == 0 ? "even" + turn : "odd").length();
        }
        return sum;
    }
}
