package dev.fanout.internal.aop;

import dev.fanout.internal.job.Job;
import dev.fanout.internal.job.PartialFailure;
import dev.fanout.internal.shape.ResultShape;
import dev.fanout.internal.shape.Splitter;
import dev.fanout.internal.slice.PreviousResult;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The method as one slot calls it. It fills one array of arguments again and again, as its slices never overlap. */
final class SliceCall implements Job.Body {

    private final Splitter splitter;
    private final SliceInvoker invoker;
    private final @Nullable Object[] arguments;
    private final @Nullable PreviousResult previous;
    private final boolean returnsStream;

    SliceCall(
            MethodPlan plan,
            SliceInvoker invoker,
            @Nullable Object[] callersArguments,
            @Nullable PreviousResult previous) {
        this.splitter = plan.splitter();
        this.invoker = invoker;
        this.arguments = callersArguments.clone();
        this.previous = previous;
        this.returnsStream = plan.result().arrival() == ResultShape.Arrival.STREAM;
    }

    @Override
    public @Nullable Object run(@Nullable Object slice) throws Throwable {
        splitter.put(slice, arguments);
        if (previous != null) {
            arguments[splitter.previousPosition()] = previous.get();
        }
        Object result = invoker.invoke(arguments);
        return returnsStream && result != null ? read((Stream<?>) result) : result;
    }

    /** A stream is read here, so that the reading is under the slice's timeout as well as in its slot. */
    private static List<@Nullable Object> read(Stream<?> stream) {
        List<@Nullable Object> elements = new ArrayList<>();
        try (stream) {
            stream.forEachOrdered(elements::add);
        } catch (Throwable failure) {
            if (elements.isEmpty()) {
                throw failure;
            }
            throw new PartialFailure(elements, failure);
        }
        return elements;
    }
}
