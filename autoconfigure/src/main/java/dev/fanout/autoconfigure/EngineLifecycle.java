package dev.fanout.autoconfigure;

import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.limit.Limiters;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;

/** Stops the engine just after web requests and Spring's executors have drained, as their work may fan out. */
final class EngineLifecycle implements SmartLifecycle {

    private final Engine engine;
    private final Limiters limiters;
    private volatile boolean running;

    EngineLifecycle(Engine engine, Limiters limiters) {
        this.engine = engine;
        this.limiters = limiters;
    }

    @Override
    public void start() {
        engine.resume();
        limiters.resume();
        running = true;
    }

    @Override
    public void stop() {
        running = false;
        engine.shutDown(limiters::releaseResources);
    }

    @Override
    public boolean isRunning() {
        return running;
    }

    @Override
    public int getPhase() {
        return ExecutorConfigurationSupport.DEFAULT_PHASE - 1;
    }
}
