package dev.fanout.autoconfigure;

import java.util.List;
import org.springframework.boot.context.properties.bind.DefaultValue;

/**
 * The {@code fanout.context.*} properties.
 *
 * @param packages Packages to search for thread-locals, besides those that the application scans and their siblings.
 * @param ignore Thread-locals and scoped values to leave alone, each as com.acme.Holder#FIELD or as the name of the class that declares them.
 * @param carry Thread-locals and scoped values whose values threads may share, each as com.acme.Holder#FIELD or as the name of the class that declares them.
 */
public record ContextProperties(
        @DefaultValue List<String> packages,
        @DefaultValue List<String> ignore,
        @DefaultValue List<String> carry) {}
