package dev.fanout.demo.web;

import dev.fanout.demo.Programs;
import java.io.IOException;
import org.openqa.selenium.chrome.ChromeDriverService;
import org.openqa.selenium.chrome.ChromeOptions;
import org.openqa.selenium.remote.RemoteWebDriver;

/** Headless Chromium from the PATH, kept off the network. Given both programs, Selenium downloads nothing. */
final class Browser implements AutoCloseable {

    private final ChromeDriverService service;
    private final RemoteWebDriver driver;

    Browser() throws IOException {
        ChromeOptions options = new ChromeOptions()
                .setBinary(Programs.require("chromium").toFile())
                .addArguments(
                        "--headless",
                        "--window-size=1200,860",
                        "--disable-gpu",
                        "--disable-quic",
                        "--disable-dev-shm-usage",
                        "--no-first-run",
                        "--disable-background-networking",
                        "--disable-component-update",
                        "--disable-sync",
                        "--no-proxy-server",
                        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1");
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
