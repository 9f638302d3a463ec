package dev.fanout.autoconfigure;

import dev.fanout.internal.engine.Engine;
import dev.fanout.internal.limit.Gates;
import org.springframework.context.SmartLifecycle;
import org.springframework.scheduling.concurrent.ExecutorConfigurationSupport;

/** Stops the engine just after web requests and Spring's executors have drained, as their work may fan out. */
final class EngineLifecycle implements SmartLifecycle {

    private final Engine engine;
    private final Gates gates;
    private volatile boolean running;

    EngineLifecycle(Engine engine, Gates gates) {
        this.engine = engine;
        this.gates = gates;
    }

    @Override
    public void start() {
        engine.resume();
        running = true;
    }

    @Override
    public void stop() {
        running = false;
        engine.shutDown(gates::rest);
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
