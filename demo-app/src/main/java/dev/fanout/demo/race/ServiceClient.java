package dev.fanout.demo.race;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.util.List;
import java.util.Set;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.stereotype.Component;

/** A blocking client of the {@link SlowService}, one item a request. */
@Component
public final class ServiceClient implements InitializingBean {

    private final HttpClient http = HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .proxy(HttpClient.Builder.NO_PROXY)
            .build();

    public int twice(URI service, int item) throws IOException, InterruptedException {
        HttpRequest request =
                HttpRequest.newBuilder(service.resolve("/" + item)).build();
        HttpResponse<String> response = http.send(request, HttpResponse.BodyHandlers.ofString());
        if (response.statusCode() != 200) {
            throw new StatusException(item, response);
        }
        return Integer.parseInt(response.body());
    }

    /** Makes a first request, so that no timeline is charged for loading the HTTP classes. */
    @Override
    public void afterPropertiesSet() throws IOException, InterruptedException {
        try (SlowService service = new SlowService(new Workload(List.of(0), Set.of()))) {
            twice(service.address(), 1);
        }
    }

    /** The service answered, but not with a result. */
    static final class StatusException extends IOException {

        private static final long serialVersionUID = 1;

        private final int status;

        StatusException(int item, HttpResponse<String> response) {
            super("item " + item + " got " + response.statusCode() + " " + response.body());
            this.status = response.statusCode();
        }

        boolean isRejection() {
            return status == SlowService.TOO_MANY_REQUESTS;
        }
    }
}
