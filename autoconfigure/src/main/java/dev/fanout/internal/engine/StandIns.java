package dev.fanout.internal.engine;

import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The threads that nested calls may use beyond {@code max-threads}, so that they never deadlock. Guarded by the
 * dispatcher's lock.
 *
 * <p>Each level of nesting has a budget of its own. The deepest slices wait for no thread, so they finish, and by
 * induction so does each level above. The budget halves from level to level, down to one, which bounds the excess by
 * twice {@code max-threads} plus the depth.
 */
final class StandIns {

    private static final class Level {
        final Set<Seat> threadless = new LinkedHashSet<>();
        int threads;
    }

    private final int maxThreads;
    private final Map<Integer, Level> levels = new HashMap<>();

    StandIns(int maxThreads) {
        this.maxThreads = maxThreads;
    }

    void add(Seat seat) {
        levels.computeIfAbsent(seat.call.lineage.level(), number -> new Level())
                .threadless
                .add(seat);
    }

    void remove(Seat seat) {
        update(seat, level -> level.threadless.remove(seat));
    }

    /** Returns a nested call that has no thread and whose level can afford one, having charged it. */
    @Nullable
    Seat hire() {
        for (Map.Entry<Integer, Level> entry : levels.entrySet()) {
            Level level = entry.getValue();
            int budget = Math.max(1, maxThreads >> Math.min(entry.getKey() - 1, Integer.SIZE - 1));
            if (level.threads < budget && !level.threadless.isEmpty()) {
                level.threads++;
                return level.threadless.iterator().next();
            }
        }
        return null;
    }

    void dismiss(Seat seat) {
        update(seat, level -> level.threads--);
    }

    int active() {
        return levels.values().stream().mapToInt(level -> level.threads).sum();
    }

    private void update(Seat seat, Consumer<Level> change) {
        levels.computeIfPresent(seat.call.lineage.level(), (number, level) -> {
            change.accept(level);
            return level.threads == 0 && level.threadless.isEmpty() ? null : level;
        });
    }
}
