package dev.fanout.classpath;

import dev.fanout.support.StandaloneFanOut;
import java.util.List;
import java.util.function.Supplier;

/** Fans out with no Spring on the class path. */
public final class SpringFreeProgram implements Supplier<List<ClassLoader>> {

    @Override
    public List<ClassLoader> get() {
        try (StandaloneFanOut fanOut = StandaloneFanOut.builder().build()) {
            return fanOut.parallel()
                    .map(List.of(1, 2), item -> Thread.currentThread().getContextClassLoader());
        }
    }
}
