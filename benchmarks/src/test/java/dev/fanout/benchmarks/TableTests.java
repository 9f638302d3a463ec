package dev.fanout.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(30)
class TableTests {

    private final Workload trivial = Workloads.named("trivial");
    private final Map<Contender, Score> scores = new LinkedHashMap<>();

    @Test
    void comparesOnlyWithPeersOnTheSameKindOfThread() {
        score("proxy", 40, 161);
        score("futures", 100, 0);
        score("collectors-batching", 20, 0);
        score("semaphore-virtual", 10, 0);

        assertThat(render()).contains("| 2.000 (collectors-batching) |", "| met (0.400); **missed** (161) |");
    }

    @Test
    void givesNoVerdictWithoutThePeerThatATargetNeeds() {
        score("proxy", 40, 100);
        scores.put(trivial.contender("futures"), Score.NONE);

        assertThat(render()).contains("| not measured; met (100) |", "| futures | **failed** |");
    }

    private void score(String contender, double nanos, double bytes) {
        scores.put(trivial.contender(contender), new Score(List.of(nanos), bytes, Double.NaN));
    }

    private String render() {
        return new Table(new Scores(trivial, Load.of(1, 8), scores), null).render();
    }
}
