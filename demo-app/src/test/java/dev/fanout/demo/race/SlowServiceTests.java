package dev.fanout.demo.race;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

@Timeout(120)
class SlowServiceTests {

    @Test
    void holdsFourRequestsAndRejectsTheRest() throws Exception {
        Workload endless = new Workload(Collections.nCopies(10, Integer.MAX_VALUE), Set.of(), 0);
        HttpClient http = HttpClient.newHttpClient();
        try (SlowService service = new SlowService(endless)) {
            List<CompletableFuture<HttpResponse<Void>>> answers = endless.items().stream()
                    .map(item -> HttpRequest.newBuilder(service.address().resolve("/" + item))
                            .build())
                    .map(request -> http.sendAsync(request, HttpResponse.BodyHandlers.discarding()))
                    .toList();

            await().atMost(Duration.ofMinutes(1))
                    .untilAsserted(() -> assertThat(answers)
                            .filteredOn(CompletableFuture::isDone)
                            .extracting(answer -> answer.join().statusCode())
                            .containsExactlyElementsOf(Collections.nCopies(6, 429)));
        }
    }

    @Test
    void aWorkloadFollowsItsSettings() {
        assertThat(Workload.of(20, 0, 0)).isEqualTo(new Workload(Collections.nCopies(20, 250), Set.of(), 0));
        Workload workload = Workload.of(20, 40, 25);
        assertThat(workload.failing()).hasSize(5).isSubsetOf(workload.items());
        assertThat(workload.latencies())
                .allMatch(millis -> millis >= 150 && millis <= 350)
                .anyMatch(millis -> millis < 200)
                .anyMatch(millis -> millis > 300);
        assertThat(Workload.of(20, 40, 25)).isEqualTo(workload);
    }
}
