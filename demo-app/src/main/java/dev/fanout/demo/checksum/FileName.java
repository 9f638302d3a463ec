package dev.fanout.demo.checksum;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.charset.Charset;
import java.nio.file.Path;
import org.springframework.util.StringUtils;

/**
 * A path as it is printed. A name on disk is bytes, which need not be text in this locale or any other, and
 * {@code Path.toString()} would replace those that are not.
 *
 * @param bytes one char per byte, so names compare as {@code LC_ALL=C sort} compares them
 */
record FileName(String bytes) implements Comparable<FileName> {

    /** Returns the name that the user gave on the command line. */
    static FileName typed(String argument) {
        return new FileName(toBytes(argument));
    }

    /** Encodes text as the locale does, one char per byte. */
    static String toBytes(String text) {
        return new String(text.getBytes(Charset.forName(System.getProperty("native.encoding"))), ISO_8859_1);
    }

    /** Returns the name of an entry of this directory. */
    FileName child(Path entry) {
        // A path's URI is the only public view of its bytes.
        String path = StringUtils.trimTrailingCharacter(entry.toUri().getRawPath(), '/');
        String last = StringUtils.uriDecode(path.substring(path.lastIndexOf('/') + 1), ISO_8859_1);
        return new FileName(bytes.endsWith("/") ? bytes + last : bytes + "/" + last);
    }

    /** Returns the name on one line, as {@code sha256sum} escapes it. */
    String escaped() {
        return bytes.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r");
    }

    @Override
    public int compareTo(FileName other) {
        return bytes.compareTo(other.bytes);
    }
}
