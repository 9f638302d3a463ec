package dev.fanout.internal.limit;

import dev.fanout.OverloadException;
import dev.fanout.testing.SteppedTimer;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Objects;

/** An endless call with 5 retries, which uses a real limiter as the engine does, in a service's virtual time. */
final class SimulatedCall implements PermitSource.Owner {

    private static final int RETRIES = 5;

    final Limiter limiter;
    int served;
    int refused;
    int lost;

    private final SimulatedService service;
    private final SteppedTimer time;
    private final PermitSource permits;

    /** How often each slice that is due for a retry has been refused. */
    private final Deque<Integer> retries = new ArrayDeque<>();

    private double latencies;

    SimulatedCall(SimulatedService service, int concurrency, boolean adaptive) {
        this.service = service;
        this.time = service.time;
        PermitStore fixed = new LocalPermitStore(concurrency, null, null, time, time::now);
        PermitStore store = adaptive ? new AdaptiveStore(fixed, time, time::now) : fixed;
        this.limiter = new Limiters(Map.of("service", store), time, time::now).get("service");
        this.permits = limiter.join(null, this);
        wake();
    }

    SimulatedCall run(double seconds) {
        time.advance(Duration.ofNanos((long) (seconds * 1e9)));
        return this;
    }

    double throughput() {
        return served / service.now();
    }

    double meanLatency() {
        return latencies / served;
    }

    double refusalsPer100() {
        return 100.0 * refused / served;
    }

    @Override
    public boolean wake() {
        time.after(0, () -> {
            for (Permit permit = permits.tryAcquire(); permit != null; permit = permits.tryAcquire()) {
                attempt(permit);
            }
        });
        return true;
    }

    private void attempt(Permit permit) {
        int refusals = Objects.requireNonNullElse(retries.poll(), 0);
        double began = service.now();
        permit.start(1);
        service.request(isServed -> {
            if (isServed) {
                served++;
                latencies += service.now() - began;
                permit.succeeded();
            } else {
                refused++;
                Duration delay = permit.failed(new OverloadException(service.retryAfter, null), refusals, true);
                if (refusals == RETRIES) {
                    lost++;
                } else {
                    time.after(delay.toNanos(), () -> retries.addFirst(refusals + 1));
                }
            }
            if (isServed && permit.isReusable()) {
                attempt(permit);
            } else {
                permit.release();
            }
        });
    }

    @Override
    public boolean hasSliceReady() {
        return true;
    }

    @Override
    public void refuse(String reason, Throwable cause) {
        throw new AssertionError(reason, cause);
    }
}
