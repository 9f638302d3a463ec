package dev.fanout.engine;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.FanOut;
import dev.fanout.FanOutException;
import dev.fanout.Outcome;
import dev.fanout.internal.engine.Engine;
import dev.fanout.testing.Apps;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.transaction.support.TransactionSynchronizationManager;

final class Fixtures {

    /** Threads that are not the library's. */
    static final Executor ELSEWHERE =
            new ThreadPoolExecutor(0, Integer.MAX_VALUE, 1, TimeUnit.SECONDS, new SynchronousQueue<>());

    interface Scenario {
        void run(FanOut fanOut, Engine engine) throws Throwable;
    }

    private Fixtures() {}

    static ApplicationContextRunner app(String... properties) {
        return Apps.runner().withPropertyValues(properties);
    }

    static ApplicationContextRunner appWithThreads(int maxThreads) {
        return app("fanout.executor.max-threads=" + maxThreads);
    }

    /** Runs the scenario in an application of its own, and checks that it leaves nothing behind. */
    static void in(ApplicationContextRunner app, Scenario scenario) {
        app.run(context -> {
            scenario.run(context.getBean(FanOut.class), context.getBean(Engine.class));
            Apps.assertIdle(context);
        });
    }

    /** Marks this thread as being in a transaction, for tests that need no database behind it. */
    static void inTransaction(Runnable action) {
        TransactionSynchronizationManager.setActualTransactionActive(true);
        try {
            action.run();
        } finally {
            TransactionSynchronizationManager.clear();
        }
    }

    static List<Outcome.State> statesOf(Throwable failure) {
        assertThat(failure).isInstanceOf(FanOutException.class);
        return ((FanOutException) failure)
                .report().outcomes().stream().map(Outcome::state).toList();
    }

    static List<Thread> threadsNamed(String prefix) {
        return Thread.getAllStackTraces().keySet().stream()
                .filter(thread -> thread.getName().startsWith(prefix))
                .toList();
    }
}
