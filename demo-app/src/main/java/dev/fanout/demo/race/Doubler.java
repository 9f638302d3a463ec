package dev.fanout.demo.race;

import static dev.fanout.FailurePolicy.SKIP;

import dev.fanout.Limited;
import dev.fanout.Parallel;
import dev.fanout.Series;
import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import org.springframework.stereotype.Service;

/** One plain loop under three annotations. {@code SKIP} lets each run to its end, whatever the service rejects. */
@Service
public class Doubler {

    private final ServiceClient client;

    Doubler(ServiceClient client) {
        this.client = client;
    }

    @Series(onFailure = SKIP)
    public List<Integer> series(List<Integer> items, URI service) throws IOException, InterruptedException {
        return loop(items, service);
    }

    @Parallel(onFailure = SKIP)
    public List<Integer> parallel(List<Integer> items, URI service) throws IOException, InterruptedException {
        return loop(items, service);
    }

    @Limited(limit = SlowService.CAPACITY, onFailure = SKIP)
    public List<Integer> limited(List<Integer> items, URI service) throws IOException, InterruptedException {
        return loop(items, service);
    }

    private List<Integer> loop(List<Integer> items, URI service) throws IOException, InterruptedException {
        List<Integer> results = new ArrayList<>();
        for (int item : items) {
            results.add(client.twice(service, item));
        }
        return results;
    }
}
