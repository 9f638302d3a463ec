package dev.fanout.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** A caller on a thread of its own, for tests that act while its call is running. */
public final class Background<T> {

    private record Ending<T>(T value, Throwable failure, boolean interrupted) {}

    private final CompletableFuture<Ending<T>> ending = new CompletableFuture<>();
    private final Thread thread;

    private Background(Callable<T> call) {
        thread = new Thread(() -> {
            try {
                ending.complete(new Ending<>(call.call(), null, Thread.interrupted()));
            } catch (Throwable failure) {
                ending.complete(new Ending<>(null, failure, Thread.interrupted()));
            }
        });
        thread.setDaemon(true);
    }

    public static <T> Background<T> start(Callable<T> call) {
        Background<T> background = new Background<>(call);
        background.thread.start();
        return background;
    }

    public T result() {
        if (ending().failure() != null) {
            throw new AssertionError("The call failed", ending().failure());
        }
        return ending().value();
    }

    public Throwable failure() {
        if (ending().failure() == null) {
            throw new AssertionError("The call returned " + ending().value());
        }
        return ending().failure();
    }

    /** Whether the caller's interrupt flag was set when its call ended. */
    public boolean endedInterrupted() {
        return ending().interrupted();
    }

    public boolean isDone() {
        return ending.isDone();
    }

    /** Returns once the caller is waiting for something. */
    public void awaitParked() {
        Apps.eventually(() -> assertThat(thread.getState()).isIn(Thread.State.WAITING, Thread.State.TIMED_WAITING));
    }

    public void interrupt() {
        thread.interrupt();
    }

    private Ending<T> ending() {
        return ending.orTimeout(30, TimeUnit.SECONDS).join();
    }
}
