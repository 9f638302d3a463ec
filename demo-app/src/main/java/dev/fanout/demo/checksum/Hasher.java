package dev.fanout.demo.checksum;

import dev.fanout.Limited;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.HexFormat;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.stream.Stream;
import org.springframework.stereotype.Service;

/** Hashes several files at a time. The result is a stream, so each line can be printed once those before it are. */
@Service
class Hasher {

    private static final int MIN_BUFFER_BYTES = 1024;
    private static final int MAX_BUFFER_BYTES = 64 * 1024;

    sealed interface Result {}

    record Checksum(FileName name, String sha256) implements Result {}

    record Unreadable(FileName name, IOException cause) implements Result {}

    @Limited(8)
    public Stream<Result> hash(List<Listing.File> files, LongConsumer bytesRead) {
        return files.stream().map(file -> hashOne(file, bytesRead));
    }

    private static Result hashOne(Listing.File file, LongConsumer bytesRead) {
        MessageDigest digest = sha256();
        ByteBuffer buffer = ByteBuffer.allocate(Math.clamp(file.size(), MIN_BUFFER_BYTES, MAX_BUFFER_BYTES));
        try (FileChannel channel = FileChannel.open(file.path())) {
            while (channel.read(buffer.clear()) >= 0) {
                bytesRead.accept(buffer.position());
                digest.update(buffer.flip());
            }
            return new Checksum(file.name(), HexFormat.of().formatHex(digest.digest()));
        } catch (IOException e) {
            return new Unreadable(file.name(), e);
        }
    }

    private static MessageDigest sha256() {
        try {
            return MessageDigest.getInstance("SHA-256");
        } catch (NoSuchAlgorithmException e) {
            throw new IllegalStateException("Every Java platform has SHA-256", e);
        }
    }
}
