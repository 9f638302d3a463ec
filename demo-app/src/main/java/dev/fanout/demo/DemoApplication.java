package dev.fanout.demo;

import dev.fanout.demo.checksum.ChecksumCommand;
import dev.fanout.demo.checksum.Output;
import dev.fanout.demo.race.RaceCommand;
import dev.fanout.demo.web.PageServer;
import dev.fanout.demo.web.Race;
import java.io.IOException;
import java.net.BindException;
import java.util.concurrent.CountDownLatch;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.boot.builder.SpringApplicationBuilder;
import org.springframework.context.ConfigurableApplicationContext;

/** An ordinary Boot application: the starter on its class path is all the set-up that Fanout gets. */
@SpringBootApplication(proxyBeanMethods = false)
public final class DemoApplication {

    private static final int BAD_USAGE = 2;

    private DemoApplication() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        System.exit(run(args));
    }

    private static int run(String[] args) throws IOException, InterruptedException {
        Arguments arguments;
        try {
            arguments = Arguments.parse(args);
        } catch (Arguments.UsageException e) {
            System.err.println("fanout-demo: " + e.getMessage());
            System.err.print(Arguments.USAGE);
            return BAD_USAGE;
        }
        if (arguments instanceof Arguments.Help) {
            System.out.print(Arguments.USAGE);
            return 0;
        }
        try (ConfigurableApplicationContext context = start()) {
            if (arguments instanceof Arguments.Checksums checksums) {
                return context.getBean(ChecksumCommand.class).run(checksums.directory(), Output.standard());
            }
            if (arguments instanceof Arguments.Serve serve) {
                return serve(context.getBean(Race.class), serve.port());
            }
            context.getBean(RaceCommand.class).run(System.out);
            return 0;
        }
    }

    /** Starts the context, deaf to any {@code application.properties} in the directory that it is run from. */
    public static ConfigurableApplicationContext start(Class<?>... moreBeans) {
        return new SpringApplicationBuilder(DemoApplication.class)
                .sources(moreBeans)
                .properties("spring.config.location=classpath:demo.properties")
                .run();
    }

    private static int serve(Race race, int port) throws IOException, InterruptedException {
        try (PageServer server = new PageServer(race, port)) {
            System.out.println("Open " + server.address() + " in a browser. Ctrl-C stops the demo.");
            new CountDownLatch(1).await();
            return 0;
        } catch (BindException e) {
            System.err.println("fanout-demo: cannot listen on port " + port + ": " + e.getMessage()
                    + ". Give another port, or none to get a free one.");
            return 1;
        }
    }
}
