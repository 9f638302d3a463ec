package dev.fanout.internal.engine;

import dev.fanout.FanOutReport;
import dev.fanout.Outcome;
import dev.fanout.internal.slice.Joiner;
import dev.fanout.internal.slice.Slices;
import java.util.AbstractList;
import java.util.List;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/** The ledger of an input that is all in memory: one page. */
final class EagerLedger implements Ledger {

    private final Page page;
    private final int sliceCount;
    private final int itemCount;

    EagerLedger(Slices slices) {
        this.page = new Page(slices, 0, 0);
        this.sliceCount = slices.count();
        this.itemCount = slices.itemCount();
    }

    @Override
    public @Nullable Page page(long slice) {
        return slice < sliceCount ? page : null;
    }

    @Override
    public void retire(long slice) {}

    @Override
    public void forEachOpen(LongConsumer action) {
        for (int slice = 0; slice < sliceCount; slice++) {
            if (page.cell(slice) == null) {
                action.accept(slice);
            }
        }
    }

    @Override
    public @Nullable Object join(Joiner joiner) {
        return page.join(joiner);
    }

    /** The outcomes are made as they are read, so that a timeout on a large input is still thrown on time. */
    @Override
    public FanOutReport report(Joiner joiner) {
        Tally tally = new Tally();
        for (int slice = 0; slice < sliceCount; slice++) {
            tally.add(Page.stateOf(page.cell(slice)));
        }
        List<Outcome<Object, Object>> outcomes = new AbstractList<>() {
            @Override
            public Outcome<Object, Object> get(int slice) {
                return page.outcome(Objects.checkIndex(slice, sliceCount), joiner);
            }

            @Override
            public int size() {
                return sliceCount;
            }
        };
        return new FanOutReport(outcomes, tally.counts());
    }

    @Override
    public OptionalLong itemCount() {
        return OptionalLong.of(itemCount);
    }
}
