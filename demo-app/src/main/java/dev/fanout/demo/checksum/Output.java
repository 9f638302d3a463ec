package dev.fanout.demo.checksum;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import me.tongfei.progressbar.DelegatingProgressBarConsumer;
import me.tongfei.progressbar.ProgressBar;
import me.tongfei.progressbar.ProgressBarStyle;

/** Writes lines of one char per byte, and on a terminal keeps a progress bar below the last of them. */
public final class Output {

    private static final long KIB = 1024;
    private static final long MIB = 1024 * KIB;

    /** Is told of bytes read, from any thread. */
    interface Meter extends AutoCloseable {

        void advance(long bytes);

        @Override
        default void close() {}
    }

    private final OutputStream out;
    private final PrintStream err;
    private final boolean terminal;

    /** Where the bar goes: the same stream as the lines, but a bar that cannot be drawn is no error. */
    private final PrintStream screen;

    /** The bar that is on the screen, if any. */
    private String bar = "";

    Output(OutputStream out, OutputStream err, boolean terminal) {
        this.out = out;
        this.err = new PrintStream(err, true, ISO_8859_1);
        this.terminal = terminal;
        this.screen = new PrintStream(out, true, ISO_8859_1);
    }

    @SuppressWarnings("SystemConsoleNull") // See jdk.console in DemoApplication.
    public static Output standard() {
        // Not System.out, which would hide a closed pipe or a full disk.
        return new Output(new FileOutputStream(FileDescriptor.out), System.err, System.console() != null);
    }

    synchronized void print(String line) throws IOException {
        out.write((erasure() + line + "\n" + bar).getBytes(ISO_8859_1));
    }

    synchronized void warn(String message) {
        screen.print(erasure());
        err.print("fanout-demo: " + message + "\n");
        screen.print(bar);
    }

    Meter meter(long totalBytes) {
        if (!terminal) {
            return bytes -> {};
        }
        boolean large = totalBytes >= 10 * MIB;
        ProgressBar progress = ProgressBar.builder()
                .setTaskName("SHA-256")
                .setInitialMax(totalBytes)
                .setUnit(large ? " MiB" : " KiB", large ? MIB : KIB)
                .setStyle(ProgressBarStyle.ASCII)
                .setUpdateIntervalMillis(100)
                .setConsumer(new DelegatingProgressBarConsumer(this::draw))
                .build();
        return new Meter() {
            @Override
            public void advance(long bytes) {
                progress.stepBy(bytes);
            }

            @Override
            public void close() {
                progress.close();
                draw("");
            }
        };
    }

    private synchronized void draw(String next) {
        screen.print(next.length() < bar.length() ? erasure() + next : "\r" + next);
        bar = next;
    }

    private String erasure() {
        return bar.isEmpty() ? "" : "\r" + " ".repeat(bar.length()) + "\r";
    }
}
