package dev.fanout.shapes;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.testing.Apps;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;

/** A call on a thread of its own, which a test can watch and interrupt. */
public record Background<T>(Thread thread, CompletableFuture<T> result) {

    public static <T> Background<T> start(Callable<T> call) {
        CompletableFuture<T> result = new CompletableFuture<>();
        Thread thread = new Thread(() -> {
            try {
                result.complete(call.call());
            } catch (Throwable failure) {
                result.completeExceptionally(failure);
            }
        });
        thread.setDaemon(true);
        thread.start();
        return new Background<>(thread, result);
    }

    /** Returns once the thread has done all that it can for now. */
    public void awaitParked() {
        Apps.eventually(() -> assertThat(thread.getState()).isEqualTo(Thread.State.WAITING));
    }

    public Throwable failure() {
        return result.handle((value, failure) -> failure).join();
    }
}
