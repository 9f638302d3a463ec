package dev.fanout.internal.engine;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.fanout.FanOutReport;
import dev.fanout.Outcome;
import dev.fanout.internal.slice.Joiner;
import dev.fanout.internal.slice.Slices;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * The ledger of an input that is pulled as the call goes: one page per slice. Unless results are kept, a retired page
 * leaves only a count behind, or a place among the earliest unsuccessful ones, so memory stays constant.
 */
final class LazyLedger implements Ledger {

    private static final int MAX_REPORTED = 1_000;

    private final boolean keepsResults;

    /** Changed under the lock, but read without it, as a worker does for every slice. */
    private final Map<Long, Page> open = new ConcurrentHashMap<>();

    /** Every page, if results are kept. */
    @GuardedBy("this")
    private final List<Page> all = new ArrayList<>();

    @GuardedBy("this")
    private final NavigableMap<Long, Page> unsuccessful = new TreeMap<>();

    @GuardedBy("this")
    private final Tally retired = new Tally();

    @GuardedBy("this")
    private long sliceCount;

    @GuardedBy("this")
    private long itemCount;

    @GuardedBy("this")
    private boolean complete;

    LazyLedger(boolean keepsResults) {
        this.keepsResults = keepsResults;
    }

    synchronized void add(Slices slice) {
        Page page = new Page(slice, sliceCount, itemCount);
        open.put(sliceCount++, page);
        itemCount += slice.itemCount();
        if (keepsResults) {
            all.add(page);
        }
    }

    synchronized void complete() {
        complete = true;
    }

    @Override
    public @Nullable Page page(long slice) {
        return open.get(slice);
    }

    @Override
    public synchronized void retire(long slice) {
        Page page = Objects.requireNonNull(open.remove(slice));
        account(slice, page, retired, unsuccessful);
    }

    private void account(long slice, Page page, Tally tally, NavigableMap<Long, Page> earliest) {
        Outcome.State state = Page.stateOf(page.cell(slice));
        tally.add(state);
        if (state != Outcome.State.SUCCEEDED && !keepsResults) {
            earliest.put(slice, page);
            if (earliest.size() > MAX_REPORTED) {
                earliest.pollLastEntry();
            }
        }
    }

    @Override
    public void forEachOpen(LongConsumer action) {
        List<Long> slices;
        synchronized (this) {
            slices = List.copyOf(open.keySet());
        }
        slices.forEach(action::accept);
    }

    @Override
    public @Nullable Object join(Joiner joiner) {
        return joiner.join(results());
    }

    private synchronized @Nullable Object[] results() {
        List<@Nullable Object> results = new ArrayList<>(all.size());
        for (Page page : all) {
            Collections.addAll(results, page.results());
        }
        return results.toArray();
    }

    @Override
    public synchronized FanOutReport report(Joiner joiner) {
        Tally tally = retired.copy();
        NavigableMap<Long, Page> earliest = new TreeMap<>(unsuccessful);
        open.forEach((slice, page) -> account(slice, page, tally, earliest));
        List<Outcome<Object, Object>> outcomes = new ArrayList<>();
        for (Page page : all) {
            outcomes.add(page.outcome(outcomes.size(), joiner));
        }
        earliest.forEach((slice, page) -> outcomes.add(page.outcome(slice, joiner)));
        return new FanOutReport(Collections.unmodifiableList(outcomes), tally.counts());
    }

    @Override
    public synchronized OptionalLong itemCount() {
        return complete ? OptionalLong.of(itemCount) : OptionalLong.empty();
    }
}
