package dev.fanout.internal.redis;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Executor;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A store's way to Redis and back. Commands leave on a thread of their own, as even an asynchronous one blocks while a
 * lazy client connects. Replies and alarms come back as events on the engine's timer, never on Redisson's event loop.
 */
final class Link {

    private final ScheduledExecutorService timer;
    private final Consumer<Runnable> events;
    private final Consumer<Throwable> failures;
    private final Executor sender;

    private int unanswered;
    private @Nullable Future<?> alarm;
    private long alarmAt;

    /** {@code events} runs each event under the store's lock. */
    Link(String name, ScheduledExecutorService timer, Consumer<Runnable> events, Consumer<Throwable> failures) {
        this.timer = timer;
        this.events = events;
        this.failures = failures;
        this.sender = new ThreadPoolExecutor(0, 1, 2, TimeUnit.SECONDS, new LinkedBlockingQueue<>(), task -> {
            Thread thread = new Thread(null, task, "FanoutRedis-" + name, 0, false);
            thread.setDaemon(true);
            thread.setContextClassLoader(Link.class.getClassLoader());
            return thread;
        });
    }

    /** Sends a command. Exactly one of the two callbacks follows, as an event. */
    <T> void send(Supplier<? extends CompletionStage<T>> command, Consumer<T> onReply, Runnable onFailure) {
        send(sender, command, onReply, onFailure);
    }

    /** Sends from this thread, where a thread's wake-up would be too late. Only for a client that has connected. */
    <T> void sendNow(Supplier<? extends CompletionStage<T>> command, Consumer<T> onReply, Runnable onFailure) {
        send(Runnable::run, command, onReply, onFailure);
    }

    private <T> void send(
            Executor from, Supplier<? extends CompletionStage<T>> command, Consumer<T> onReply, Runnable onFailure) {
        unanswered++;
        CompletableFuture<?> unused = CompletableFuture.supplyAsync(command::get, from)
                .thenCompose(reply -> reply)
                .whenComplete((reply, failure) -> post(() -> {
                    unanswered--;
                    if (failure == null) {
                        onReply.accept(reply);
                    } else {
                        Throwable cause = failure instanceof CompletionException ? failure.getCause() : null;
                        failures.accept(cause == null ? failure : cause);
                        onFailure.run();
                    }
                }));
    }

    /** The only method that may be called without the store's lock. */
    void post(Runnable event) {
        timer.execute(() -> events.accept(event));
    }

    /** Makes sure of an event by that {@link System#nanoTime}. Any event may use the alarm up, so ask after each. */
    void wakeAt(long time) {
        if (alarm == null || time - alarmAt < 0) {
            cancelAlarm();
            alarmAt = time;
            alarm = timer.schedule(
                    () -> events.accept(this::cancelAlarm), time - System.nanoTime(), TimeUnit.NANOSECONDS);
        }
    }

    void cancelAlarm() {
        if (alarm != null) {
            alarm.cancel(false);
            alarm = null;
        }
    }

    boolean isQuiet() {
        return unanswered == 0;
    }
}
