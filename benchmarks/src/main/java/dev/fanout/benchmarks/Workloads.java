package dev.fanout.benchmarks;

import static dev.fanout.benchmarks.Threads.PLATFORM;
import static dev.fanout.benchmarks.Threads.VIRTUAL;

import dev.fanout.benchmarks.Contender.Role;
import java.util.List;
import java.util.function.Function;

/** Every workload, with its contenders and their targets. */
final class Workloads {

    private static final Load LARGE = Load.of(100_000, 8);
    private static final Load SMALL = Load.of(8, 4);
    private static final Target HALF_A_PER_ITEM_PEER = Target.timesPerItemPeer(0.5);

    private Workloads() {}

    static Workload named(String name) {
        return all().stream()
                .filter(each -> each.name().equals(name))
                .findFirst()
                .orElseThrow();
    }

    static List<Workload> all() {
        return join(List.of(
                overhead(),
                schedules(),
                MostlyQuick.workloads(),
                features(),
                CoroutineWorkloads.all(),
                List.of(database("transaction"), database("open-in-view")),
                shapes("small", SMALL, Unit.MICROS_A_CALL),
                shapes("large", Load.of(10_000, 8), Unit.NANOS_AN_ITEM),
                footprint()));
    }

    private static List<Workload> overhead() {
        Target noSlower = Target.timesBestPeer(1);
        return List.of(
                trivial(
                        "trivial",
                        "Trivial items",
                        LARGE,
                        withPeers(Fanouts.all(HALF_A_PER_ITEM_PEER, Target.bytesAnItem(160)))),
                trivial(
                        "batched",
                        "Trivial items in batches",
                        LARGE.withBatchSize(64),
                        withPeers(Fanouts.all(Target.timesBestPeer(1.25)))),
                new Workload(
                        "small",
                        "Small calls, back to back",
                        SMALL,
                        Work.TRIVIAL,
                        TimedProbe.STEADY,
                        Unit.MICROS_A_CALL,
                        withPeers(join(List.of(
                                Fanouts.both(PLATFORM, Target.timesBestPeer(0.5)), Fanouts.both(VIRTUAL, noSlower))))),
                new Workload(
                        "idle",
                        "Small calls, from idle",
                        SMALL,
                        Work.TRIVIAL,
                        TimedProbe.FROM_IDLE,
                        Unit.MICROS_A_CALL,
                        withPeers(Fanouts.all(noSlower))),
                trivial(
                        "lazy",
                        "A lazy stream of trivial items, in and out",
                        Load.of(20_000, 8),
                        join(List.of(
                                LazyContenders.inAndOut(PLATFORM),
                                LazyContenders.inAndOut(VIRTUAL, noSlower),
                                List.of(Peers.mapConcurrent())))),
                trivial(
                        "many-methods",
                        "Trivial items of every type, through " + ManyMethods.COUNT + " annotated methods in turn",
                        LARGE,
                        ManyMethods.contenders(HALF_A_PER_ITEM_PEER)));
    }

    private static List<Workload> schedules() {
        Target closeToPeers = Target.timesBestPeer(1.03);
        Load requests = Load.of(160, 16);
        Work http = new HttpWork(20);
        return List.of(
                new Workload(
                        "skewed",
                        "95% of items at 2 ms and 5% at 100 ms",
                        Load.of(2_000, 32),
                        SleepingWork.skewed(2, 100),
                        TimedProbe.shots(1, 3),
                        Unit.MILLIS,
                        withPeers(Fanouts.all(Target.timesIdeal(1.03)))),
                new Workload(
                        "wide",
                        "Items of 20 ms, with fanout.executor.max-threads raised to fit on platform threads",
                        Load.of(20_000, 1_000),
                        SleepingWork.uniform(20),
                        TimedProbe.shots(2, 3),
                        Unit.MILLIS,
                        withPeers(join(List.of(
                                Fanouts.both(PLATFORM, Target.timesIdeal(1.10)),
                                Fanouts.both(VIRTUAL, Target.timesIdeal(1.05)))))),
                new Workload(
                        "callers",
                        "Many callers, items of 1 ms",
                        Load.of(20, 8).withCallers(64),
                        SleepingWork.uniform(1),
                        TimedProbe.SAMPLED,
                        Unit.CALLS_A_SECOND,
                        join(List.of(
                                Fanouts.all(
                                        Target.throughputOfBestPeer(1),
                                        Target.p99OfBestPeer(),
                                        Target.throughputOfPerItemPeer(1.25).asAim()),
                                Peers.forManyCallers()))),
                new Workload(
                        "cpu",
                        "Items of 100 µs of CPU",
                        Load.of(2_000, 8),
                        new CpuWork(),
                        TimedProbe.shots(4, 5),
                        Unit.MILLIS,
                        join(List.of(withPeers(Fanouts.all(Target.speedUpOver("loop", 1.85))), List.of(Peers.loop())))),
                new Workload(
                        "http",
                        "Blocking HTTP requests of 20 ms on 127.0.0.1",
                        requests,
                        http,
                        TimedProbe.shots(3, 3),
                        Unit.MILLIS,
                        withPeers(Fanouts.all(closeToPeers))),
                new Workload(
                        "http-async",
                        "HTTP requests of 20 ms on 127.0.0.1, with sendAsync",
                        requests,
                        http,
                        TimedProbe.shots(3, 3),
                        Unit.MILLIS,
                        join(List.of(FutureContenders.fanouts(closeToPeers), FutureContenders.boundedPeers()))));
    }

    private static List<Workload> features() {
        return List.of(
                trivial(
                        "context",
                        "Trivial items with an MDC and a Security authentication, which the peers do not carry",
                        LARGE,
                        List.of(
                                fanout("proxy", job -> WithContext.call(job, Fanouts.service(job)))
                                        .needing(Library.SECURITY)
                                        .heldTo(HALF_A_PER_ITEM_PEER),
                                fanout("bean", job -> WithContext.call(job, Fanouts.bean(job)))
                                        .needing(Library.SECURITY)
                                        .heldTo(HALF_A_PER_ITEM_PEER),
                                Peers.futures(),
                                Peers.async())),
                trivial(
                        "metrics",
                        "Trivial items with Micrometer's metrics on, and off",
                        LARGE,
                        List.of(
                                fanout("proxy-metrics", WithMetrics::call)
                                        .needing(Library.METRICS)
                                        .heldTo(Target.times("proxy", 1.5)),
                                Fanouts.proxy(PLATFORM))),
                trivial(
                        "shared-limit",
                        "Trivial items under an uncontended local shared limit, and under none",
                        LARGE,
                        List.of(
                                fanout("proxy-shared", WithSharedLimit::uncontended)
                                        .heldTo(Target.nanosAnItemOver("proxy", 50)),
                                Fanouts.proxy(PLATFORM))),
                new Workload(
                        "cluster-limit",
                        "Items of 20 ms under a cluster limit, on redis-server",
                        Load.of(400, 16),
                        SleepingWork.uniform(20),
                        TimedProbe.shots(4, 5),
                        Unit.MILLIS,
                        List.of(
                                fanout("redisson", job -> WithSharedLimit.clustered(job, true))
                                        .needing(Library.REDISSON)
                                        .heldTo(Target.throughputOfIdeal(0.9)),
                                fanout("lettuce", job -> WithSharedLimit.clustered(job, false))
                                        .needing(Library.LETTUCE)
                                        .heldTo(Target.throughputOfIdeal(0.9)))));
    }

    private static Workload database(String name) {
        return new Workload(
                name,
                "A request that loads rows, calls a 100 ms service for each and saves them, on one connection (" + name
                        + ")",
                Load.of(32, 8),
                SleepingWork.uniform(100),
                TimedProbe.shots(3, 3),
                Unit.MILLIS,
                List.of(
                        fanout("fence", job -> WithDatabase.request(job, name + "/FENCE"))
                                .needing(Library.DATABASE)
                                .heldTo(Target.speedUpOver("join", 7)),
                        Contender.of("join", PLATFORM, Role.BASELINE, job -> WithDatabase.request(job, name + "/JOIN"))
                                .needing(Library.DATABASE)));
    }

    private static List<Workload> shapes(String size, Load load, Unit unit) {
        Probe probe = TimedProbe.IN_ONE_JVM;
        return List.of(
                new Workload(
                        "shapes-" + size,
                        "Eager shapes and FanOut operations",
                        load,
                        Work.TRIVIAL,
                        probe,
                        unit,
                        join(List.of(ShapeContenders.shapes(), ShapeContenders.operations()))),
                new Workload(
                        "lazy-shapes-" + size,
                        "Lazy shapes",
                        load,
                        Work.TRIVIAL,
                        probe,
                        unit,
                        join(List.of(
                                LazyContenders.everyShape(PLATFORM),
                                LazyContenders.everyShape(VIRTUAL),
                                List.of(Peers.mapConcurrent())))),
                new Workload(
                        "future-shapes-" + size,
                        "Futures that are already complete",
                        load,
                        Work.TRIVIAL,
                        probe,
                        unit,
                        join(List.of(FutureContenders.fanouts(), List.of(FutureContenders.allOf())))));
    }

    private static List<Workload> footprint() {
        Target[] fits = {Target.heap(288), Target.heap(240).asAim()};
        return List.of(
                new Workload(
                        "heap",
                        "The smallest heap for trivial items, list to list",
                        Load.of(HeapProbe.NOMINAL_SIZE, 8),
                        Work.TRIVIAL,
                        new HeapProbe(),
                        Unit.MEGABYTES,
                        join(List.of(
                                Fanouts.both(PLATFORM, fits),
                                List.of(
                                        Fanouts.proxy(VIRTUAL).heldTo(fits),
                                        Peers.batchingCollectors(PLATFORM),
                                        Peers.mapConcurrent())))),
                new Workload(
                        "start-up",
                        "Start-up with a bean for each item, one in twenty annotated",
                        Load.of(2_000, 8),
                        Work.TRIVIAL,
                        new StartUpProbe(),
                        Unit.MILLIS,
                        List.of(
                                Fanouts.proxy(PLATFORM).heldTo(Target.times(StartUpProbe.IDLE_ADVISOR, 1.1)),
                                Contender.of(
                                        StartUpProbe.IDLE_ADVISOR,
                                        PLATFORM,
                                        Role.BASELINE,
                                        Peers.loop().setUp()),
                                Contender.of(
                                        "no-starter",
                                        PLATFORM,
                                        Role.BASELINE,
                                        Peers.loop().setUp()))));
    }

    private static Workload trivial(String name, String title, Load load, List<Contender> contenders) {
        return new Workload(name, title, load, Work.TRIVIAL, TimedProbe.STEADY, Unit.NANOS_AN_ITEM, contenders);
    }

    private static Contender fanout(String name, Function<Job, Call> setUp) {
        return Contender.of(name, PLATFORM, Role.FANOUT, setUp);
    }

    private static List<Contender> withPeers(List<Contender> fanouts) {
        return join(List.of(fanouts, Peers.all()));
    }

    private static <T> List<T> join(List<List<T>> lists) {
        return lists.stream().flatMap(List::stream).toList();
    }
}
