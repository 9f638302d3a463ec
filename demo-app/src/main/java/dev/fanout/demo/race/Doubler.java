package dev.fanout.demo.race;

import static dev.fanout.FailurePolicy.SKIP;

import dev.fanout.Limited;
import dev.fanout.Parallel;
import dev.fanout.Series;
import java.util.List;
import org.springframework.stereotype.Service;

/** One plain loop under five annotations. {@code SKIP} lets a call run to its end, whatever the service rejects. */
@Service
public class Doubler {

    /** The adaptive limit in {@code demo.properties}. */
    public static final String SHARED_LIMIT = "service";

    public static final int RETRIES = 5;

    @Series(onFailure = SKIP)
    public List<Integer> series(List<Integer> items, ServiceClient client) {
        return items.stream().map(client::twice).toList();
    }

    @Parallel(onFailure = SKIP)
    public List<Integer> parallel(List<Integer> items, ServiceClient client) {
        return items.stream().map(client::twice).toList();
    }

    @Limited(limit = SlowService.CAPACITY, onFailure = SKIP)
    public List<Integer> limited(List<Integer> items, ServiceClient client) {
        return items.stream().map(client::twice).toList();
    }

    @Parallel(sharedLimit = SHARED_LIMIT, overloadRetries = RETRIES, onFailure = SKIP)
    public List<Integer> adaptive(List<Integer> items, ServiceClient client) {
        return items.stream().map(client::twice).toList();
    }

    @Limited(limit = SlowService.CAPACITY, hedges = 1, onFailure = SKIP)
    public List<Integer> hedged(List<Integer> items, ServiceClient client) {
        return items.stream().map(client::twice).toList();
    }
}
