package dev.fanout.internal.executor;

/**
 * Says whether to try something that saves time when it works, and wastes some when it does not. Each failure in a row
 * doubles the number of tries that it skips. Threads share it without a lock, as a lost update changes only the speed.
 */
public final class Backoff {

    private static final int MAX_SKIPS = 127;

    private int skipsAfterFailure;
    private int skipsLeft;

    public boolean shouldTry() {
        int left = skipsLeft;
        if (left > 0) {
            skipsLeft = left - 1;
        }
        return left == 0;
    }

    public void record(boolean worked) {
        if (!worked) {
            skipsLeft = skipsAfterFailure;
            skipsAfterFailure = Math.min(2 * skipsAfterFailure + 1, MAX_SKIPS);
        } else if (skipsAfterFailure > 0) {
            skipsAfterFailure = 0;
        }
    }
}
