package dev.fanout.benchmarks;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

/** Finds the smallest of a few heaps in which one call finishes, with its input, its results and its application. */
final class HeapProbe implements Probe {

    /** The size for which heaps are stated. They grow in proportion for a larger one. */
    static final int NOMINAL_SIZE = 5_000_000;

    private static final List<Integer> MEGABYTES = List.of(224, 240, 264, 288, 384, 512, 1024);

    private static final int PATIENCE_SECONDS = 60;

    /** The status that {@code -XX:+ExitOnOutOfMemoryError} exits with. */
    private static final int OUT_OF_MEMORY = 3;

    static long scaled(int nominal, Load load) {
        return (long) nominal * Math.max(load.size(), NOMINAL_SIZE) / NOMINAL_SIZE;
    }

    @Override
    public Score measure(Workload workload, Contender contender, Load load, Settings settings) throws Exception {
        List<Integer> heaps = settings.effort() == Effort.SMOKE ? MEGABYTES.subList(0, 1) : MEGABYTES;
        double smallest = Double.POSITIVE_INFINITY;
        int low = 0;
        int high = heaps.size();
        while (low < high) {
            int middle = (low + high) / 2;
            long megabytes = scaled(heaps.get(middle), load);
            ChildJvm child = ChildJvm.run(
                    List.of("-Xms" + megabytes + "m", "-Xmx" + megabytes + "m", "-XX:+ExitOnOutOfMemoryError"),
                    Library.classPath(Library.HARNESS, contender.libraries()),
                    HeapProbe.class,
                    workload.name(),
                    contender.name(),
                    load.encode());
            if (child.status() == OUT_OF_MEMORY) {
                low = middle + 1;
            } else {
                child.requireSuccess();
                smallest = (double) megabytes;
                high = middle;
            }
        }
        return Score.of(List.of(smallest));
    }

    public static void main(String[] args) throws Exception {
        // A heap that is nearly full can keep the collector busy for minutes without ever running out.
        CompletableFuture.delayedExecutor(
                        scaled(PATIENCE_SECONDS, Load.decode(args[2])), TimeUnit.SECONDS, Runnable::run)
                .execute(() -> Runtime.getRuntime().halt(OUT_OF_MEMORY));
        try (Job job = new Job(args[0], args[1], args[2])) {
            Call call = job.prepare();
            call.check().accept(call.body().call());
        } finally {
            Applications.closeAll();
        }
    }
}
