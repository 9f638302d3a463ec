package dev.fanout.docs;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import java.io.IOException;
import java.io.InputStream;
import java.lang.reflect.Parameter;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.springframework.beans.BeanUtils;
import org.springframework.boot.context.properties.bind.DataObjectPropertyName;
import org.springframework.boot.context.properties.bind.DefaultValue;

/** Holds properties.md to the library's configuration metadata, both ways. */
class PropertiesPageTests {

    private static final Pattern ROW = Pattern.compile("(?m)^\\| `(fanout\\.[^`]+)` \\|([^|]*)\\|");
    private static final Pattern MAP_VALUE = Pattern.compile("java\\.util\\.Map<java\\.lang\\.String, ?(.+)>");

    @Test
    void thePageHasEveryPropertyAndNoOther() throws Exception {
        assertThat(documented().keySet())
                .containsExactlyInAnyOrderElementsOf(declared().keySet());
        assertThat(declared()).containsKeys("fanout.limits.<name>.rate", "fanout.methods.<name>.batch-size");
    }

    @Test
    void thePageGivesTheDeclaredDefaults() throws Exception {
        Map<String, String> documented = documented();
        assertThat(declared()).allSatisfy((name, value) -> {
            if (!value.isEmpty()) {
                assertThat(documented).containsEntry(name, "`" + value.toLowerCase(Locale.ROOT) + "`");
            }
        });
    }

    private static Map<String, String> documented() throws IOException {
        return ROW.matcher(Files.readString(Path.of("properties.md")))
                .results()
                .collect(Collectors.toMap(
                        row -> row.group(1), row -> row.group(2).strip()));
    }

    /** Returns each property with its default, if it declares one. The metadata gives only the type of a map's values. */
    private static Map<String, String> declared() throws IOException, ClassNotFoundException {
        Map<String, String> defaults = new TreeMap<>();
        ClassLoader loader = PropertiesPageTests.class.getClassLoader();
        for (URL metadata : Collections.list(loader.getResources("META-INF/spring-configuration-metadata.json"))) {
            for (Map<String, Object> property : fanoutPropertiesIn(metadata)) {
                String name = property.get("name").toString();
                Matcher map = MAP_VALUE.matcher(String.valueOf(property.get("type")));
                if (map.matches()) {
                    addEntryProperties(name + ".<name>.", Class.forName(map.group(1)), defaults);
                } else {
                    defaults.put(name.replace("*", "<name>"), Objects.toString(property.get("defaultValue"), ""));
                }
            }
        }
        return defaults;
    }

    private static List<Map<String, Object>> fanoutPropertiesIn(URL metadata) throws IOException {
        try (InputStream json = metadata.openStream()) {
            return JsonPath.read(new String(json.readAllBytes(), UTF_8), "$.properties[?(@.name =~ /fanout\\..*/)]");
        }
    }

    private static void addEntryProperties(String prefix, Class<?> entry, Map<String, String> defaults) {
        for (Parameter parameter : BeanUtils.getResolvableConstructor(entry).getParameters()) {
            DefaultValue value = parameter.getAnnotation(DefaultValue.class);
            defaults.put(
                    prefix + DataObjectPropertyName.toDashedForm(parameter.getName()),
                    value == null ? "" : String.join(",", value.value()));
        }
    }
}
