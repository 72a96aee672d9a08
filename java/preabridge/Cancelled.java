package preabridge;

import java.util.concurrent.atomic.AtomicBoolean;

/** Unwinds a run whose stop flag is set. An Error, because PREA swallows Exceptions in places. */
public final class Cancelled extends Error {
    private static final long serialVersionUID = 1L;

    private Cancelled() {
        super("the run was stopped", null, false, false);
    }

    public static void check(AtomicBoolean stop) {
        if (stop.get()) {
            throw new Cancelled();
        }
    }
}
