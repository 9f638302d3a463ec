package dev.fanout.demo.web;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fanout.FanOutCall;
import dev.fanout.FanOutListener;
import dev.fanout.demo.DemoApplication;
import dev.fanout.demo.race.LocalServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.awaitility.core.ConditionTimeoutException;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.openqa.selenium.By;
import org.openqa.selenium.OutputType;
import org.openqa.selenium.WebElement;
import org.openqa.selenium.remote.RemoteWebDriver;
import org.springframework.context.ConfigurableApplicationContext;

@Timeout(180)
class PageInBrowserTests {

    /** Counts calls, and lets a test hold the series at its second item. */
    static final class Calls implements FanOutListener {

        final AtomicInteger started = new AtomicInteger();
        final Semaphore seriesMayGoOn = new Semaphore(1);

        @Override
        public void callStarted(FanOutCall call) {
            started.incrementAndGet();
        }

        @Override
        public void sliceStarted(FanOutCall call, long index) {
            if (call.mode().equals("Series") && index == 1) {
                try {
                    seriesMayGoOn.acquire();
                    seriesMayGoOn.release();
                } catch (InterruptedException runWasLeft) {
                    Thread.currentThread().interrupt();
                }
            }
        }
    }

    private static Calls calls;
    private static Browser browser;
    private static RemoteWebDriver page;
    private static ConfigurableApplicationContext context;
    private static PageServer server;

    /** Not {@code @BeforeAll}, where a missing browser would count as no tests instead of as skipped ones. */
    @BeforeEach
    void startOnce() throws IOException {
        if (browser == null) {
            browser = new Browser(false);
            page = browser.driver();
            context = DemoApplication.start(Calls.class);
            calls = context.getBean(Calls.class);
            server = new PageServer(context.getBean(Race.class), 0);
        }
    }

    @AfterAll
    static void stop() {
        if (browser != null) {
            browser.close();
            server.close();
            context.close();
        }
    }

    @Test
    void openingThePageShowsTheThreeModesLive() throws Exception {
        calls.seriesMayGoOn.acquire();
        try {
            page.get(server.address().toString());
            until(() -> text("#LIMITED .ending").startsWith("12 results") && count("#SERIES .bar.SUCCEEDED") == 1);
            assertThat(text("#SERIES .ending")).startsWith("Running");
        } finally {
            calls.seriesMayGoOn.release();
        }
        awaitState("finished");

        assertThat(results("SERIES")).isEqualTo(doubled(12));
        assertThat(results("LIMITED")).isEqualTo(doubled(12));
        assertThat(List.of(text("#SERIES .peak"), text("#LIMITED .peak"))).containsExactly("1", "4");
        assertThat(List.of(text("#SERIES .rejections"), text("#LIMITED .rejections")))
                .containsOnly("0");
        assertThat(text("#SERIES .wall")).matches("\\d+\\.\\d\\d s");
        assertThat(text("#PARALLEL .verdict")).matches("Lost \\d of 12: overload");
        assertThat(text("#LIMITED .verdict.good")).startsWith("Complete");
        int rejections = Integer.parseInt(text("#PARALLEL .rejections"));
        assertThat(rejections).isPositive().isEqualTo(count("#PARALLEL .bar.REJECTED"));
        assertThat(results("PARALLEL"))
                .hasSize(12 - rejections)
                .isSubsetOf(doubled(12))
                .isSorted();
        assertThat(page.findElements(By.cssSelector("#SERIES .bar")))
                .hasSize(12)
                .extracting(bar -> bar.getRect().getX())
                .doesNotHaveDuplicates()
                .isSorted();
        assertThat((List<?>) page.executeScript("return performance.getEntriesByType('resource').map(r => r.name)"))
                .isNotEmpty()
                .allMatch(url -> url.toString().startsWith(server.address().toString()));
        assertThat(text("main")).doesNotContain("Running", "Warming");

        assertThat(results("ADAPTIVE")).isEqualTo(doubled(12));
        assertThat(count("#ADAPTIVE .bar.REJECTED")).hasToString(text("#ADAPTIVE .rejections"));
        assertThat(Integer.parseInt(text("#adaptive-limit"))).isBetween(1, 7);

        assertThat(List.of(results("UNHEDGED"), results("HEDGED"))).containsOnly(doubled(12));
        assertThat(text("#UNHEDGED .ending")).isEqualTo("12 results from 12 requests");
        assertThat(count("#HEDGED .row:nth-child(6) .bar.CANCELLED + .bar.SUCCEEDED"))
                .isOne();

        // A run that was not held up, for docs/demo.png.
        if (Boolean.getBoolean("fanout.test.screenshot")) {
            run("finished");
            Files.write(Path.of("target/demo.png"), find("body").getScreenshotAs(OutputType.BYTES));
        }
    }

    @Test
    void theFormDrivesTheRun() {
        page.get(server.address().toString());
        type("items", "4");
        type("limit", "2");
        type("spread", "0");
        type("failures", "25");
        find("option[value=COLLECT]").click();

        run("finished");

        assertThat(text("#LIMITED h2")).isEqualTo("@Limited(2)");
        assertThat(text("#LIMITED .peak")).isEqualTo("2");
        assertThat(count("#LIMITED .bar.FAILED")).isOne();
        assertThat(text("#LIMITED .ending")).isEqualTo("Threw FanOutException: 3 succeeded, 1 failed");
        assertThat(results("LIMITED")).hasSize(3).isSubsetOf(doubled(4)).isSorted();
        assertThat(text("#LIMITED .verdict.bad")).isEqualTo("Threw");
    }

    @Test
    void aCallThatLostItsOnlyItemSaysSoAboveItsBar() {
        page.get(server.address().toString());
        type("items", "1");
        type("failures", "100");

        run("finished");

        for (String lane : List.of("#SERIES", "#PARALLEL", "#LIMITED", "#ADAPTIVE")) {
            assertThat(text(lane + " .verdict.bad")).isEqualTo("Lost 1 of 1");
            assertThat(edge(lane + " .verdict", "bottom")).isLessThanOrEqualTo(edge(lane + " .bar", "top"));
        }
    }

    @Test
    void everyRowHasItsNumberAndTheLegendExplainsThoseThatNeverStarted() {
        page.get(server.address().toString());
        type("items", "3");
        type("failures", "100");
        find("option[value=STOP]").click();

        run("finished");

        assertThat(text("#SERIES .chart").lines()).containsExactly("1", "2", "3");
        assertThat(text("#SERIES .verdict.bad")).isEqualTo("Threw");
        assertThat(count("#SERIES .row.NOT_STARTED")).isEqualTo(2);
        assertThat(text("footer span:has(.NOT_STARTED)")).isEqualTo("not started");
        assertThat(find("footer .NOT_STARTED").getCssValue("background-image"))
                .isNotEqualTo("none")
                .isEqualTo(find("#SERIES .NOT_STARTED").getCssValue("background-image"));
    }

    @Test
    void afterBackTheFormHasTheSettingsOfTheRunBelowIt() {
        page.get(server.address().toString());
        type("items", "2");
        find("button").click();
        until(() -> count("#SERIES .row") == 2);
        page.get(server.address() + "elsewhere");

        page.navigate().back();

        until(() -> count("#SERIES .row") > 0);
        assertThat(count("#SERIES .row")).hasToString(find("[name=items]").getDomProperty("value"));
    }

    @Test
    void noLaneIsLeftRunningWhenTheDemoGoesAway() throws Exception {
        calls.seriesMayGoOn.acquire();
        try (PageServer leaving = new PageServer(context.getBean(Race.class), 0)) {
            page.get(leaving.address().toString());
            until(() -> count("#SERIES .bar") > 0);
        } finally {
            calls.seriesMayGoOn.release();
        }
        awaitState("lost");

        assertThat(text("main")).doesNotContain("Running", "Warming");
        assertThat(count(".bar")).isZero();
    }

    @Test
    void onAPhoneTheFirstDrawingAndAnErrorAreOnScreen() throws IOException {
        page.get("about:blank");
        try (Browser phone = new Browser(true)) {
            page = phone.driver();
            page.get(server.address().toString());
            awaitState("finished");

            assertThat(page.executeScript("return document.documentElement.scrollWidth"))
                    .isEqualTo(360L);
            assertThat(edge("#SERIES .axis", "bottom")).isLessThan(640);
            assertThat(edge("#SERIES .peak", "left") - edge("#SERIES .wall", "right"))
                    .isGreaterThan(12);
            assertThat(edge("#SERIES .rejections", "left") - edge("#SERIES .peak", "right"))
                    .isGreaterThan(12);

            type("items", "0");
            run("refused");

            assertThat(edge("#message", "top")).isPositive();
            assertThat(edge("#message", "bottom")).isLessThan(640);
        } finally {
            page = browser.driver();
        }
    }

    @Test
    void aBadValueIsExplainedAndStaysText() {
        page.get(server.address().toString());
        until(() -> count(".bar") > 0);
        type("limit", "<b>four</b>");

        run("refused");

        assertThat(text("#message"))
                .isEqualTo("The limit must be a whole number from 1 to 60, but was \"<b>four</b>\".");
        assertThat(count("#message *")).isZero();
        assertThat(text("main")).doesNotContain("Running", "Warming", "Starting");
    }

    @Test
    void aForeignPageStartsNoRunByPostingOrByLinking() throws Exception {
        page.get(server.address().toString());
        type("items", "1");
        run("finished");
        int before = calls.started.get();
        assertThat(before).isPositive();
        String link = "<a rel=noreferrer href=" + server.address() + ">demo</a>";
        try (LocalServer foreign =
                new LocalServer(0, exchange -> LocalServer.respond(exchange, 200, "text/html", link))) {
            page.get(foreign.address().toString());

            Object answered = page.executeAsyncScript("""
                    const body = JSON.stringify({items: 1, limit: 1, spread: 0, failures: 0, policy: "SKIP"});
                    fetch(arguments[0], {method: "POST", mode: "no-cors", body}).then(() => true, String).then(arguments[1]);
                    """, server.address() + "run");
            find("a").click();
            until(() -> count(".ending") == 6);

            assertThat(answered).isEqualTo(true);
            assertThat(find("body").getDomAttribute("data-state")).isNull();
            assertThat(calls.started).hasValue(before);
        }
    }

    private static void run(String endState) {
        find("button").click();
        awaitState(endState);
    }

    private static void awaitState(String state) {
        until(() -> state.equals(find("body").getDomAttribute("data-state")));
    }

    private static void until(Callable<Boolean> condition) {
        try {
            await().atMost(Duration.ofMinutes(1)).until(condition);
        } catch (ConditionTimeoutException e) {
            throw new AssertionError("The page got no further than:\n" + text("body"), e);
        }
    }

    private static void type(String field, String text) {
        WebElement input = find("[name=" + field + "]");
        input.clear();
        input.sendKeys(text);
    }

    private static List<Integer> results(String lane) {
        return text("#" + lane + " .results").lines().map(Integer::valueOf).toList();
    }

    private static List<Integer> doubled(int items) {
        return IntStream.rangeClosed(1, items).mapToObj(item -> 2 * item).toList();
    }

    private static String text(String selector) {
        return find(selector).getText();
    }

    /** Returns where an edge of what the element holds is on the screen, which for text is not its box. */
    private static double edge(String selector, String side) {
        return ((Number) page.executeScript("""
                const element = document.querySelector(arguments[0]);
                const contents = document.createRange();
                contents.selectNodeContents(element);
                return (element.hasChildNodes() ? contents : element).getBoundingClientRect()[arguments[1]];
                """, selector, side)).doubleValue();
    }

    private static int count(String selector) {
        return page.findElements(By.cssSelector(selector)).size();
    }

    private static WebElement find(String selector) {
        return page.findElement(By.cssSelector(selector));
    }
}
