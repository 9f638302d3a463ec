package dev.fanout.shapes;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;

/** A lazy input of 0, 1, 2 and so on, which records how it is read. */
final class Cursor {

    private final AtomicInteger pulled = new AtomicInteger();
    private final Set<Thread> readers = ConcurrentHashMap.newKeySet();
    private final AtomicInteger closings = new AtomicInteger();

    Stream<Integer> endless() {
        return Stream.generate(() -> {
                    readers.add(Thread.currentThread());
                    return pulled.getAndIncrement();
                })
                .onClose(closings::incrementAndGet);
    }

    Stream<Integer> upTo(int size) {
        return endless().limit(size);
    }

    int pulled() {
        return pulled.get();
    }

    Set<Thread> readers() {
        return readers;
    }

    int closings() {
        return closings.get();
    }
}
