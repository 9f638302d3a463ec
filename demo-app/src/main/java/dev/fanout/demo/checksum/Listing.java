package dev.fanout.demo.checksum;

import dev.fanout.demo.checksum.Hasher.Unreadable;
import java.io.IOException;
import java.nio.file.DirectoryIteratorException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Queue;

/**
 * The regular files under a directory, as {@code find -H DIR -type f} finds them. Links may loop or lead outside, and
 * FIFOs and devices may never end, so those are only counted.
 */
final class Listing {

    record File(Path path, FileName name, long size) {}

    private record Directory(Path path, FileName name) {}

    private final List<File> files = new ArrayList<>();
    private final List<Unreadable> unreadable = new ArrayList<>();
    private final Queue<Directory> unvisited = new ArrayDeque<>();
    private int skipped;

    Listing(Path root, FileName name) {
        unvisited.add(new Directory(root, name));
        while (!unvisited.isEmpty()) {
            visit(unvisited.remove());
        }
        files.sort(Comparator.comparing(File::name));
        unreadable.sort(Comparator.comparing(Unreadable::name));
    }

    private void visit(Directory directory) {
        try (DirectoryStream<Path> entries = Files.newDirectoryStream(directory.path())) {
            entries.forEach(entry -> add(entry, directory.name().child(entry)));
        } catch (IOException e) {
            unreadable.add(new Unreadable(directory.name(), e));
        } catch (DirectoryIteratorException e) {
            unreadable.add(new Unreadable(directory.name(), new IOException(e.getMessage(), e)));
        }
    }

    private void add(Path path, FileName name) {
        try {
            BasicFileAttributes attributes =
                    Files.readAttributes(path, BasicFileAttributes.class, LinkOption.NOFOLLOW_LINKS);
            if (attributes.isRegularFile()) {
                files.add(new File(path, name, attributes.size()));
            } else if (attributes.isDirectory()) {
                unvisited.add(new Directory(path, name));
            } else {
                skipped++;
            }
        } catch (IOException e) {
            unreadable.add(new Unreadable(name, e));
        }
    }

    /** Returns the files, sorted by name. */
    List<File> files() {
        return files;
    }

    /** Returns what could not be listed or examined. */
    List<Unreadable> unreadable() {
        return unreadable;
    }

    int skipped() {
        return skipped;
    }

    long totalBytes() {
        return files.stream().mapToLong(File::size).sum();
    }
}
