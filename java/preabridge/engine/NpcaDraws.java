package preabridge.engine;

import java.util.Arrays;
import java.util.Random;
import java.util.concurrent.atomic.AtomicBoolean;

/** What is random in npca: which ratings each round learns from. Each is named by its position among them all. */
public final class NpcaDraws {
    /** The most ratings of one user that a round learns from. */
    private static final int MOST = 300;

    private final Random random;
    /** The positions of what validation leaves, in the order of PREA's copy of each user's map. */
    private final Rows left;

    /** The training ratings must have their positions as values. */
    public NpcaDraws(Rows train, Rows heldOut, AtomicBoolean stop, long seed, int validationSize) {
        Problem numbered = new Problem(train, heldOut, 0, 0, false); // no draw depends on the scale
        random = new Random(seed);
        Rows rest = new Validation(numbered, validationSize, random, stop).remaining();
        Rows walked = numbered.walkedByUser();
        for (int user = 0; user < rest.count(); user++) {
            // Validation gives the order of the map only for the users whom it drew.
            int size = rest.size(user);
            if (size == walked.size(user)) {
                System.arraycopy(walked.keys(), walked.starts()[user], rest.keys(), rest.starts()[user], size);
                System.arraycopy(walked.values(), walked.starts()[user], rest.values(), rest.starts()[user], size);
            }
        }
        left = HashOrder.of(rest);
    }

    /** The ratings that are not held out for validation. */
    public int[] left() {
        return left.positions();
    }

    /** Those of them that the next round learns from. */
    public int[] nextRound() {
        int[] positions = left();
        int taken = 0;
        for (int user = 0; user < left.count(); user++) {
            int from = left.starts()[user];
            thin(positions, from, left.size(user));
            int count = Math.min(left.size(user), MOST);
            System.arraycopy(positions, from, positions, taken, count);
            taken += count;
        }
        return Arrays.copyOf(positions, taken);
    }

    /** Brings those to be kept to the front. */
    private void thin(int[] positions, int from, int count) {
        if (count > 2 * MOST) {
            // PREA shuffles only the first ones among themselves, so it keeps the same in every round.
            for (int draw = 0; draw < MOST; draw++) {
                random.nextDouble();
            }
            return;
        }
        for (int size = count; size > MOST; size--) {
            positions[from + (int) (random.nextDouble() * size)] = positions[from + size - 1];
        }
    }
}
