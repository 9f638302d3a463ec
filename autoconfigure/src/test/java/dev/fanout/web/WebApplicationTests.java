package dev.fanout.web;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fanout.testing.Apps;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.http.HttpHeaders;
import org.springframework.transaction.support.TransactionTemplate;

/** Real requests to a server whose pool has two connections. */
@Timeout(120)
class WebApplicationTests {

    private static final HttpClient CLIENT =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    private static ConfigurableApplicationContext shop;

    @BeforeAll
    static void start() {
        shop = new SpringApplicationBuilder(Shop.class)
                .properties(
                        "server.address=127.0.0.1",
                        "server.port=0",
                        "spring.main.banner-mode=off",
                        "spring.main.log-startup-info=false",
                        "logging.level.org=warn",
                        "logging.level.com.zaxxer=warn",
                        "spring.jpa.open-in-view=true",
                        "spring.datasource.hikari.maximum-pool-size=2",
                        "spring.security.user.name=ann",
                        "spring.security.user.password=secret")
                .run();
        shop.getBean(Shop.Catalog.class).add(Shop.IDS);
    }

    @AfterAll
    static void stop() {
        shop.close();
    }

    @AfterEach
    void nothingIsLeft() {
        Apps.assertIdle(shop);
    }

    @Test
    void twentyRequestsWhoseSessionsHoldThePoolAllFinish() {
        assertThat(twenty("/connection")).containsOnly("caller");
    }

    @Test
    void anUnusedSessionCostsNoConcurrency() {
        assertThat(twenty("/unused-session")).containsOnly("workers");
    }

    @Test
    void aSessionWithAnEntityButNoConnectionCounts() {
        assertThat(send(to("/reference")).join()).isEqualTo("caller");
    }

    @Test
    void detachedSlicesLeaveASessionThatHoldsAConnection() {
        assertThat(send(to("/detached")).join()).isEqualTo("workers");
    }

    @Test
    void mvcKeepsBootsExecutorForItsOwnAsynchronousRequests() {
        assertThat(send(to("/callable")).join()).startsWith("task-");
    }

    @Test
    void slicesSeeTheUserAndLocaleOfTheirOwnRequest() {
        String login = "Basic " + HttpHeaders.encodeBasicAuth("ann", "secret", StandardCharsets.UTF_8);
        assertThat(send(to("/who").header("Authorization", login).header("Accept-Language", "fr"))
                        .join())
                .isEqualTo("[ann fr]");
        assertThat(send(to("/who").header("Accept-Language", "it")).join()).isEqualTo("[anonymousUser it]");
    }

    @ParameterizedTest
    @ValueSource(strings = {"perRequest", "perSession", "fansOutPerRequest", "fansOutPerSession"})
    void aScopedBeanIsCreatedOnceHoweverManyWorkersAskForIt(String name) {
        shop.getBean(ScopedBeans.class).created.set(0);
        for (int request = 1; request <= 2; request++) {
            assertThat(send(to("/scoped/" + name)).join()).isEqualTo("1 true");
            assertThat(shop.getBean(ScopedBeans.class).created).hasValue(request);
        }
    }

    @Test
    void scopedBeansThatNeedEachOtherFailInsteadOfHanging() {
        assertThat(send(to("/cycle/needsItself")).join()).isEqualTo("[BeanCurrentlyInCreationException]");
        assertThat(send(to("/cycle/hen,egg")).join()).isEqualTo("[BeanCurrentlyInCreationException]");
    }

    @Test
    void aJpaRollbackUndoesJoinedSlicesAndNotDetachedOnes() {
        Shop.Catalog catalog = shop.getBean(Shop.Catalog.class);
        Shop.Products products = shop.getBean(Shop.Products.class);
        shop.getBean(TransactionTemplate.class).executeWithoutResult(status -> {
            catalog.add(List.of(11, 12));
            catalog.addDetached(List.of(13, 14));
            status.setRollbackOnly();
        });
        assertThat(products.findAllById(List.of(11, 12, 13, 14)))
                .extracting(product -> product.id)
                .containsExactlyInAnyOrder(13, 14);
        products.deleteAllById(List.of(13, 14));
    }

    @Test
    void aSpringDataStreamIsPulledOnlyOnTheCallersThread() {
        Set<Thread> pullers = ConcurrentHashMap.newKeySet();
        List<Integer> ids = shop.getBean(TransactionTemplate.class).execute(status -> {
            try (Stream<Shop.Product> all = shop.getBean(Shop.Products.class).streamAll()) {
                return shop.getBean(Shop.Catalog.class)
                        .ids(all.peek(product -> pullers.add(Thread.currentThread())), new CountDownLatch(4));
            }
        });
        assertThat(ids).isEqualTo(Shop.IDS);
        assertThat(pullers).containsExactly(Thread.currentThread());
    }

    private static List<String> twenty(String path) {
        List<CompletableFuture<String>> responses =
                Stream.generate(() -> send(to(path))).limit(20).toList();
        return responses.stream().map(CompletableFuture::join).toList();
    }

    private static HttpRequest.Builder to(String path) {
        return HttpRequest.newBuilder(
                URI.create("http://127.0.0.1:" + shop.getEnvironment().getProperty("local.server.port") + path));
    }

    private static CompletableFuture<String> send(HttpRequest.Builder request) {
        return CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString())
                .thenApply(HttpResponse::body);
    }
}
