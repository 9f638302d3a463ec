package dev.fanout.demo.checksum;

import dev.fanout.demo.checksum.Hasher.Checksum;
import dev.fanout.demo.checksum.Hasher.Result;
import dev.fanout.demo.checksum.Hasher.Unreadable;
import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.FileSystemException;
import java.nio.file.Files;
import java.nio.file.InvalidPathException;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.Iterator;
import java.util.stream.Stream;
import org.springframework.stereotype.Component;

/** Prints what {@code sha256sum} prints, and like it goes on past a file that it cannot read. */
@Component
public final class ChecksumCommand {

    private static final int OK = 0;
    private static final int FAILED = 1;

    /** What a shell reports for a program that SIGPIPE ended. */
    private static final int CLOSED_PIPE = 141;

    /** What the JVM puts in an argument in place of bytes that it could not decode. */
    private static final String UNDECODABLE = "\uFFFD";

    private final Hasher hasher;

    ChecksumCommand(Hasher hasher) {
        this.hasher = hasher;
    }

    /** Returns the exit status. */
    public int run(String directory, Output output) {
        FileName name = FileName.typed(directory);
        try {
            return print(new Listing(find(directory), name), output);
        } catch (InvalidPathException e) {
            output.warn(
                    name.escaped()
                            + ": this name is not text in the current locale, so Java cannot take it as an argument. Give its parent directory or a link to it.");
        } catch (IOException e) {
            warn(new Unreadable(name, e), output);
        }
        return FAILED;
    }

    private static Path find(String directory) throws IOException {
        if (directory.isEmpty()) {
            // Java would take it for the current directory.
            throw new NoSuchFileException(directory);
        }
        Path path = Path.of(directory);
        if (directory.contains(UNDECODABLE) && Files.notExists(path)) {
            throw new InvalidPathException(directory, "Undecodable");
        }
        // Asked first, because opening a FIFO to list it would wait for a writer.
        if (!Files.readAttributes(path, BasicFileAttributes.class).isDirectory()) {
            throw new NotDirectoryException(directory);
        }
        return path;
    }

    int print(Listing listing, Output output) {
        listing.unreadable().forEach(entry -> warn(entry, output));
        int status = listing.unreadable().isEmpty() ? OK : FAILED;
        try (Output.Meter meter = output.meter(listing.totalBytes());
                Stream<Result> results = hasher.hash(listing.files(), meter::advance)) {
            for (Iterator<Result> each = results.iterator(); each.hasNext(); ) {
                Result result = each.next();
                if (result instanceof Checksum checksum) {
                    output.print(line(checksum));
                } else {
                    warn((Unreadable) result, output);
                    status = FAILED;
                }
            }
        } catch (IOException e) {
            if ("Broken pipe".equals(e.getMessage())) {
                return CLOSED_PIPE;
            }
            output.warn("cannot write the output: " + reason(e));
            return FAILED;
        }
        if (listing.skipped() > 0) {
            output.warn("symbolic links and special files skipped: " + listing.skipped());
        }
        return status;
    }

    /** A leading backslash tells {@code sha256sum --check} that the name is escaped. */
    private static String line(Checksum checksum) {
        String name = checksum.name().escaped();
        return (name.equals(checksum.name().bytes()) ? "" : "\\") + checksum.sha256() + "  " + name;
    }

    private static void warn(Unreadable entry, Output output) {
        output.warn("cannot read '" + entry.name().escaped() + "': " + reason(entry.cause()));
    }

    /** For the commonest errors the JDK gives only a type and the path. */
    private static String reason(IOException e) {
        if (e instanceof NoSuchFileException) {
            return "No such file or directory";
        }
        if (e instanceof AccessDeniedException) {
            return "Permission denied";
        }
        if (e instanceof NotDirectoryException) {
            return "Not a directory";
        }
        return FileName.toBytes(
                String.valueOf(e instanceof FileSystemException failure ? failure.getReason() : e.getMessage()));
    }
}
