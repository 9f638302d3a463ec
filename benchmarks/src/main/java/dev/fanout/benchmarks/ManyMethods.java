package dev.fanout.benchmarks;

import static dev.fanout.benchmarks.Threads.PLATFORM;

import dev.fanout.benchmarks.Contender.Role;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Function;
import org.springframework.aop.support.AopUtils;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.util.Assert;

/** Calls that take turns among many annotated methods and every item type, so that the JIT never sees just one. */
final class ManyMethods {

    static final int COUNT = 49;

    private ManyMethods() {}

    @ComponentScan(GeneratedServices.PACKAGE)
    static class Services {}

    static List<Contender> contenders(Target target) {
        return List.of(
                contender("proxy", Role.FANOUT, ManyMethods::inTurn)
                        .needing(Library.SERVICES)
                        .heldTo(target),
                contender("bean", Role.FANOUT, Fanouts::bean).heldTo(target),
                contender("futures", Role.PER_ITEM_PEER, Peers::futuresOnPool));
    }

    private static Mapper inTurn(Job job) {
        List<Mapper> services = List.copyOf(Applications.withFanout(job, List.of(Services.class))
                .getBeansOfType(Mapper.class)
                .values());
        Assert.state(
                services.size() == COUNT && services.stream().allMatch(AopUtils::isAopProxy), "Proxies are missing");
        AtomicInteger turn = new AtomicInteger();
        return (items, task) -> services.get(turn.getAndIncrement() % COUNT).map(items, task);
    }

    /** The timed call is one call for each item type, on an equal share of the items. */
    private static Contender contender(String name, Role role, Function<Job, Mapper> mappers) {
        return Contender.of(name, PLATFORM, role, job -> {
            Mapper mapper = mappers.apply(job);
            List<ItemType> types = List.of(ItemType.values());
            int share = job.load().size() / types.size();
            List<List<Object>> inputs = Mapper.loop(types, type -> type.items(share));
            return Call.expecting(Mapper.loop(types, type -> type.results(share)), () -> {
                List<List<Object>> results = new ArrayList<>(types.size());
                for (int i = 0; i < types.size(); i++) {
                    results.add(mapper.map(inputs.get(i), types.get(i).task()));
                }
                return results;
            });
        });
    }
}
