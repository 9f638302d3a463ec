package dev.fanout.internal.overload;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.sun.net.httpserver.HttpServer;
import dev.fanout.OverloadException;
import dev.fanout.testing.Isolation;
import feign.Feign;
import feign.FeignException;
import feign.RequestLine;
import feign.Retryer;
import io.grpc.CallOptions;
import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.Server;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ServerCalls;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URLClassLoader;
import java.time.Duration;
import java.time.ZoneOffset;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.concurrent.CompletionException;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.http.client.JdkClientHttpRequestFactory;
import org.springframework.http.client.reactive.JdkClientHttpConnector;
import org.springframework.web.client.RestClient;
import org.springframework.web.reactive.function.client.WebClient;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.awscore.defaultsmode.DefaultsMode;
import software.amazon.awssdk.awscore.retry.AwsRetryStrategy;
import software.amazon.awssdk.http.urlconnection.UrlConnectionHttpClient;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.services.dynamodb.DynamoDbClient;

/** What the real clients throw when a server on the loopback address refuses them. */
@Timeout(120)
class OverloadsTests {

    private static final InetSocketAddress ANY_PORT = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);

    private record Answer(int status, String retryAfter, String awsError) {}

    private static HttpServer server;
    private static DynamoDbClient dynamo;
    private static volatile Answer answer;

    interface Api {
        @RequestLine("GET /")
        String get();
    }

    @BeforeAll
    static void startServer() throws IOException {
        server = HttpServer.create(ANY_PORT, 0);
        server.createContext("/", exchange -> {
            try (exchange) {
                exchange.getRequestBody().readAllBytes();
                if (answer.retryAfter() != null) {
                    exchange.getResponseHeaders().add("Retry-After", answer.retryAfter());
                }
                byte[] body = ("{\"__type\":\"" + answer.awsError() + "\"}").getBytes(UTF_8);
                exchange.sendResponseHeaders(answer.status(), body.length);
                exchange.getResponseBody().write(body);
            }
        });
        server.start();
        dynamo = DynamoDbClient.builder()
                .endpointOverride(URI.create(url()))
                .region(Region.US_EAST_1)
                .defaultsMode(DefaultsMode.STANDARD)
                .credentialsProvider(() -> AwsBasicCredentials.create("test", "test"))
                .httpClientBuilder(UrlConnectionHttpClient.builder())
                .overrideConfiguration(settings -> settings.retryStrategy(AwsRetryStrategy.doNotRetry()))
                .build();
    }

    @AfterAll
    static void stopServer() {
        dynamo.close();
        server.stop(0);
    }

    private static String url() {
        return "http://127.0.0.1:" + server.getAddress().getPort();
    }

    static Stream<Named<Runnable>> httpClients() {
        RestClient rest = RestClient.builder()
                .requestFactory(new JdkClientHttpRequestFactory())
                .build();
        WebClient web = WebClient.builder()
                .clientConnector(new JdkClientHttpConnector())
                .build();
        Api feign = Feign.builder().retryer(Retryer.NEVER_RETRY).target(Api.class, url());
        Api decoded = Feign.builder().errorDecoder(FeignException::errorStatus).target(Api.class, url());
        return Stream.of(
                Named.of("RestClient", () -> rest.get().uri(url()).retrieve().toBodilessEntity()),
                Named.of(
                        "WebClient",
                        () -> web.get().uri(url()).retrieve().toBodilessEntity().block()),
                Named.of("Feign", feign::get),
                Named.of("Feign with its own decoder", decoded::get),
                Named.of("AWS", dynamo::listTables));
    }

    @ParameterizedTest
    @MethodSource("httpClients")
    void only429And503AreOverload(Runnable client) {
        assertThat(pauseAfter(client, 429, null)).isZero();
        assertThat(pauseAfter(client, 503, null)).isZero();
        for (int status : List.of(400, 404, 500)) {
            assertThat(pauseAfter(client, status, "30")).isNull();
        }
    }

    @ParameterizedTest
    @MethodSource("httpClients")
    void retryAfterIsSecondsOrADateAndFiveMinutesAtMost(Runnable client) {
        assertThat(pauseAfter(client, 429, "100")).isBetween(Duration.ofSeconds(70), Duration.ofSeconds(100));
        assertThat(pauseAfter(client, 503, dateIn(100))).isBetween(Duration.ofSeconds(70), Duration.ofSeconds(100));
        assertThat(pauseAfter(client, 429, "86400")).hasMinutes(5);
        assertThat(pauseAfter(client, 429, "9".repeat(30))).isBetween(Duration.ZERO, Duration.ofMinutes(5));
    }

    @ParameterizedTest
    @MethodSource("httpClients")
    void anUnreadableOrPastRetryAfterIsStillARefusal(Runnable client) {
        for (String header : List.of("-5", "soon", "", "NaN", dateIn(-100))) {
            assertThat(pauseAfter(client, 429, header)).as(header).isZero();
        }
    }

    @Test
    void awsThrottlingMayHaveStatus400() {
        answer = new Answer(400, null, "ProvisionedThroughputExceededException");

        assertThat(Overloads.pauseFor(catchThrowable(dynamo::listTables))).isZero();
    }

    @Test
    void onlyResourceExhaustedAndUnavailableAreOverloadInGrpc() throws Exception {
        MethodDescriptor<Integer, Integer> fail = MethodDescriptor.newBuilder(new OneByte(), new OneByte())
                .setType(MethodDescriptor.MethodType.UNARY)
                .setFullMethodName("test/fail")
                .build();
        Server grpc = NettyServerBuilder.forAddress(ANY_PORT, InsecureServerCredentials.create())
                .addService(ServerServiceDefinition.builder("test")
                        .addMethod(
                                fail,
                                ServerCalls.asyncUnaryCall((code, response) -> response.onError(
                                        Status.fromCodeValue(code).asException())))
                        .build())
                .build()
                .start();
        ManagedChannel channel = NettyChannelBuilder.forAddress(
                        grpc.getListenSockets().get(0), InsecureChannelCredentials.create())
                .build();
        try {
            assertThat(Stream.of(Status.Code.values()).filter(code -> !code.equals(Status.Code.OK)))
                    .filteredOn(code -> Duration.ZERO.equals(Overloads.pauseFor(catchThrowable(
                            () -> ClientCalls.blockingUnaryCall(channel, fail, CallOptions.DEFAULT, code.value())))))
                    .containsExactly(Status.Code.RESOURCE_EXHAUSTED, Status.Code.UNAVAILABLE);
            assertThat(Overloads.pauseFor(Status.UNAVAILABLE.asException())).isZero();
        } finally {
            channel.shutdownNow();
            grpc.shutdownNow().awaitTermination();
        }
    }

    @Test
    void aRefusalIsFoundAmongTheCausesEvenIfTheyFormACycle() {
        Throwable first = new IllegalStateException();
        first.initCause(new IllegalStateException(first));
        Throwable refusal = new OverloadException(Duration.ofSeconds(3), first);

        assertThat(Overloads.pauseFor(first)).isNull();
        assertThat(Overloads.pauseFor(new CompletionException(new IOException(refusal))))
                .hasSeconds(3);
        assertThat(Overloads.pauseFor(new OverloadException(Duration.ofSeconds(-3), null)))
                .isZero();
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "spring-(web|core)-.*", "feign-.*", "grpc-api-.*"})
    void eachClientIsOptional(String jars) throws Exception {
        try (URLClassLoader loader = new URLClassLoader(
                Isolation.classPath(jar -> jar.matches(jars)), ClassLoader.getPlatformClassLoader())) {
            assertThat(Isolation.<Supplier<Duration>, Duration>run(loader, WrappedRefusal.class, Supplier::get))
                    .isZero();
        }
    }

    public static class WrappedRefusal implements Supplier<Duration> {

        @Override
        public Duration get() {
            return Overloads.pauseFor(new IllegalStateException(new OverloadException("busy")));
        }
    }

    private static Duration pauseAfter(Runnable client, int status, String retryAfter) {
        answer = new Answer(status, retryAfter, "Other");
        Throwable failure = catchThrowable(client::run);
        assertThat(failure).isNotNull();
        return Overloads.pauseFor(failure);
    }

    private static String dateIn(int seconds) {
        return DateTimeFormatter.RFC_1123_DATE_TIME.format(
                ZonedDateTime.now(ZoneOffset.UTC).plusSeconds(seconds));
    }

    private static final class OneByte implements MethodDescriptor.Marshaller<Integer> {

        @Override
        public InputStream stream(Integer value) {
            return new ByteArrayInputStream(new byte[] {value.byteValue()});
        }

        @Override
        public Integer parse(InputStream stream) {
            try {
                return stream.read();
            } catch (IOException e) {
                throw new IllegalStateException(e);
            }
        }
    }
}
