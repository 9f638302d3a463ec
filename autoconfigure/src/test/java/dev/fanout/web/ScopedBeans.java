package dev.fanout.web;

import dev.fanout.FanOut;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Latches;
import java.util.Collections;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.Assertions;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Scope;
import org.springframework.core.NestedExceptionUtils;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.RestController;

/** Request- and session-scoped beans, and pages whose slices all ask for one at the same moment. */
@RestController
class ScopedBeans {

    private static final int WORKERS = 8;

    final AtomicInteger created = new AtomicInteger();

    private final Queue<Thread> contenders = new ConcurrentLinkedQueue<>();
    private final CountDownLatch bothBegun = new CountDownLatch(2);
    private final FanOut fanOut;
    private final BeanFactory beans;

    ScopedBeans(FanOut fanOut, BeanFactory beans) {
        this.fanOut = fanOut;
        this.beans = beans;
    }

    @GetMapping("/scoped/{name}")
    String distinct(@PathVariable String name) {
        CountDownLatch together = new CountDownLatch(WORKERS);
        contenders.clear();
        List<Object> seen = fanOut.parallel().map(Collections.nCopies(WORKERS, name), item -> {
            Latches.meet(together);
            contenders.add(Thread.currentThread());
            return beans.getBean(item);
        });
        return Set.copyOf(seen).size() + " " + seen.contains(beans.getBean(name));
    }

    @GetMapping("/cycle/{names}")
    String cycle(@PathVariable List<String> names) {
        return fanOut.parallel().settle(names, beans::getBean).stream()
                .map(outcome -> NestedExceptionUtils.getMostSpecificCause(outcome.error())
                        .getClass()
                        .getSimpleName())
                .distinct()
                .toList()
                .toString();
    }

    @Bean
    @Scope("request")
    Object perRequest() {
        return contended();
    }

    @Bean
    @Scope("session")
    Object perSession() {
        return contended();
    }

    /** Ends only when every other worker waits for it, or has begun to create one too. */
    private Object contended() {
        created.incrementAndGet();
        Apps.eventually(() -> Assertions.assertThat(contenders)
                .hasSize(WORKERS)
                .allMatch(thread -> thread == Thread.currentThread() || thread.getState() != Thread.State.RUNNABLE));
        return new Object();
    }

    @Bean
    @Scope("request")
    Object fansOutPerRequest() {
        return usingInSlices("perRequest");
    }

    @Bean
    @Scope("session")
    Object fansOutPerSession() {
        return usingInSlices("perSession");
    }

    @Bean
    @Scope("request")
    Object needsItself() {
        return usingInSlices("needsItself");
    }

    private Object usingInSlices(String name) {
        fanOut.parallel().map(List.of(name), beans::getBean);
        return new Object();
    }

    @Bean
    @Scope("request")
    Object hen() {
        Latches.meet(bothBegun);
        return beans.getBean("egg");
    }

    @Bean
    @Scope("request")
    Object egg() {
        Latches.meet(bothBegun);
        return beans.getBean("hen");
    }
}
