package dev.fanout.demo.web;

import dev.fanout.demo.Programs;
import java.io.IOException;
import java.util.Map;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.remote.RemoteWebDriver;

/** Headless Chromium from the PATH, kept off the network. Given both programs, Selenium downloads nothing. */
final class Browser implements AutoCloseable {

    private final ChromeDriverService service;
    private final RemoteWebDriver driver;

    /** A phone is emulated, as a window cannot be that narrow. */
    Browser(boolean phone) throws IOException {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Programs.require("chromium").toFile())
                .addArguments(
                        "--headless",
                        "--window-size=1200,1220",
                        "--disable-gpu",
                        "--disable-quic",
                        "--disable-dev-shm-usage",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--no-proxy-server",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
        if (phone) {
            options.setExperimentalOption(
                    "mobileEmulation", Map.of("deviceMetrics", Map.of("width", 360, "height", 640, "touch", false)));
        }
        if (Programs.isRoot()) {
            options.addArguments("--no-sandbox");
        }
        service = new ChromeDriverService.Builder()
                .usingDriverExecutable(Programs.require("chromedriver").toFile())
                .build();
        service.start();
        try {
            driver = new RemoteWebDriver(service.getUrl(), options, false);
        } catch (RuntimeException e) {
            service.stop();
            throw e;
        }
    }

    RemoteWebDriver driver() {
        return driver;
    }

    @Override
    public void close() {
        try (service) {
            driver.quit();
            // Closing the service leaves its process running.
            service.stop();
        }
    }
}
