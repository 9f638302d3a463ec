package dev.fanout.benchmarks;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/** One contender's run of one workload, inside the JVM that is measured. It owns whatever the contender starts. */
final class Job implements AutoCloseable {

    private final Workload workload;
    private final Contender contender;
    private final Load load;
    private final List<Object> items;
    private final Deque<Runnable> closers = new ArrayDeque<>();

    Job(String workload, String contender, String load) {
        this.workload = Workloads.named(workload);
        this.contender = this.workload.contender(contender);
        this.load = Load.decode(load);
        this.items = this.load.type().items(this.load.size());
    }

    Call prepare() {
        return contender.setUp().apply(this);
    }

    Load load() {
        return load;
    }

    Threads threads() {
        return contender.threads();
    }

    List<Object> items() {
        return items;
    }

    UnaryOperator<Object> newTask() {
        return workload.work().task(this);
    }

    Function<Object, CompletableFuture<Object>> newAsyncTask() {
        return workload.work().asyncTask(this);
    }

    /** Returns a call that must give every item's result, in order. */
    Call call(Callable<?> body) {
        return Call.expecting(load.type().results(load.size()), body);
    }

    Call mapping(Mapper mapper) {
        UnaryOperator<Object> task = newTask();
        return call(() -> mapper.map(items, task));
    }

    void onClose(Runnable closer) {
        closers.push(closer);
    }

    @Override
    public void close() {
        closers.forEach(Runnable::run);
    }
}
