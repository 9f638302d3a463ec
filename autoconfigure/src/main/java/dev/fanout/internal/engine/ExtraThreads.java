package dev.fanout.internal.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.internal.call.SliceRunner;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.SequencedSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Keeps bounded the threads that one method's calls, at one depth of nesting, take beyond a full executor.
 *
 * <p>A call whose caller waits gets one, so those are as many as the callers. Other calls get one while the method has
 * fewer threads than its allowance, which is never below one: the deepest calls wait for no others, so they finish, and
 * then so does each depth above. No call gets one while abandoned slices hold {@code max-threads} of them.
 */
final class ExtraThreads {

    private static final int LEAST_NESTED_ALLOWANCE = 64;

    /** A call that was refused a thread. */
    interface Requester {
        /** Asks the executor anew, and returns false if the call no longer needs a thread. */
        boolean requestAgain();
    }

    private final int allowance;
    private final int mostAbandoned;

    /** The runners of future and reactive calls, on any kind of thread. */
    @GuardedBy("this")
    private final Set<SliceRunner> ofAsyncCalls = new HashSet<>();

    @GuardedBy("this")
    private final Set<SliceRunner> onExtraThreads = new HashSet<>();

    @GuardedBy("this")
    private final SequencedSet<Requester> refused = new LinkedHashSet<>();

    @GuardedBy("this")
    private final Set<Requester> starting = new HashSet<>();

    /** The allowance halves with each depth, so that a tree of calls has a bounded number of threads. */
    ExtraThreads(int maxThreads, int depth) {
        int nested = Math.max(maxThreads, LEAST_NESTED_ALLOWANCE) >> Math.min(depth - 1, Integer.SIZE - 1);
        this.allowance = depth == 0 ? 1 : Math.max(1, nested);
        this.mostAbandoned = maxThreads;
    }

    /** Returns whether the call may start a thread. If so, {@link #started} must follow. */
    synchronized boolean reserve(Requester call, boolean callerWaits) {
        if (starting.contains(call)) {
            return false;
        }
        boolean granted = (callerWaits || starting.size() + count(ofAsyncCalls, false, allowance) < allowance)
                && (onExtraThreads.size() < mostAbandoned
                        || count(onExtraThreads, true, mostAbandoned) < mostAbandoned);
        if (granted) {
            starting.add(call);
            refused.remove(call);
        } else {
            refused.add(call);
        }
        return granted;
    }

    private static long count(Set<SliceRunner> runners, boolean abandoned, int atMost) {
        return runners.stream()
                .filter(runner -> runner.isAbandoned() == abandoned)
                .limit(atMost)
                .count();
    }

    /** {@code runner} is null if the thread found no work, or could not be created. */
    synchronized void started(Requester call, @Nullable SliceRunner runner) {
        starting.remove(call);
        if (runner != null) {
            onExtraThreads.add(runner);
        }
    }

    synchronized void joinedAsyncCall(Requester call, SliceRunner runner) {
        refused.remove(call);
        ofAsyncCalls.add(runner);
    }

    void left(@Nullable SliceRunner runner) {
        synchronized (this) {
            ofAsyncCalls.remove(runner);
            onExtraThreads.remove(runner);
        }
        inviteNext();
    }

    void ended(Requester call) {
        synchronized (this) {
            refused.remove(call);
        }
        inviteNext();
    }

    private void inviteNext() {
        Requester next;
        do {
            next = takeFirstRefused();
        } while (next != null && !next.requestAgain());
    }

    private synchronized @Nullable Requester takeFirstRefused() {
        Requester first = refused.isEmpty() ? null : refused.getFirst();
        refused.remove(first);
        return first;
    }
}
