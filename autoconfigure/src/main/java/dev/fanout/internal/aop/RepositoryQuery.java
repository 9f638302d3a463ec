package dev.fanout.internal.aop;

import dev.fanout.internal.shape.Misuse;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.MergedAnnotation;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.data.domain.Pageable;
import org.springframework.data.repository.Repository;
import org.springframework.data.repository.core.NamedQueries;
import org.springframework.data.repository.core.support.AbstractRepositoryMetadata;
import org.springframework.data.repository.query.Param;
import org.springframework.data.repository.query.parser.Part;
import org.springframework.data.repository.query.parser.PartTree;
import org.springframework.data.util.DirectFieldAccessFallbackBeanWrapper;
import org.springframework.util.StringUtils;

/**
 * Accepts a Spring Data query only if its answers for the slices are known to add up to its answer for the whole.
 *
 * @param layers the repository's proxies and the object behind them, which know the query that a method really runs
 */
record RepositoryQuery(Method method, Class<?> repository, List<Object> layers) {

    private static final String DATA = "org.springframework.data.";
    static final String EXECUTOR = DATA + "repository.core.support.QueryExecutorMethodInterceptor";
    private static final String BY_ENTITY = "(save|insert|update|delete)All(AndFlush|InBatch)?|insert|deleteInBatch";
    private static final String HARMLESS_ATTRIBUTE = "nativeQuery|rowMapper.*|fields|count|delete|hint|readPreference";

    /** Refuses a query that may not add up. Returns whether the method ignores repeated items, as IN does. */
    boolean check(int[] items, boolean hasMerger) {
        Object query = resolvedQuery();
        String text = declaredText();
        if (query == null && text.isEmpty()) {
            Class<?> declaring = method.getDeclaringClass();
            boolean inFragment = declaring != repository && !Repository.class.isAssignableFrom(declaring);
            if (method.isDefault() || inFragment || method.getName().matches(BY_ENTITY)) {
                return false;
            }
            if (method.getName().matches("(find|delete)AllById(InBatch)?")) {
                // A key-value store looks up each id in turn, so it answers a repeated one twice.
                return layers.stream()
                        .flatMap(layer -> MethodFinder.hierarchyOf(layer.getClass()).stream())
                        .noneMatch(type -> type.getName().startsWith(DATA + "keyvalue."));
            }
        }
        require(items.length == 1, "it has several @Items parameters");
        for (Class<?> type : method.getParameterTypes()) {
            boolean shapesTheResult = type.getName().startsWith(DATA) || Pageable.class.isAssignableFrom(type);
            require(!shapesTheResult, "it takes a " + type.getSimpleName());
        }
        if (query == null ? text.isEmpty() : query.getClass().getSimpleName().contains("PartTree")) {
            require(nameAddsUp(method.getName(), argumentIndex(items[0])), "its name is not a plain In query");
        } else {
            require(!text.isEmpty(), "it is a named query or a stored procedure");
            require(textAddsUp(text, items[0], hasMerger), "its text is not a plain IN query on one entity or table");
        }
        return true;
    }

    private void require(boolean holds, String otherwise) {
        if (!holds) {
            throw new Misuse(
                    otherwise + ", so its answers for the slices may not add up to its answer for the whole",
                    "select by In and And alone, and sort or limit the results afterwards. If the answers do add up,"
                            + " vouch for that by moving the annotation to a default method, as in @Series default"
                            + " List<Row> inSlices(Set<Long> ids) { return " + method.getName() + "(ids); }");
        }
    }

    /** Returns null where code implements the method, as generated code does in AOT mode. */
    private @Nullable Object resolvedQuery() {
        for (Object layer : layers) {
            for (Object advice : ProxyLayers.adviceOf(layer)) {
                Object query = advice.getClass().getName().equals(EXECUTOR)
                        ? ((Map<?, ?>) read(advice, "queries")).get(method)
                        : null;
                if (query != null) {
                    String name = (String) read(query, "queryMethod.namedQueryName");
                    require(!((NamedQueries) read(advice, "namedQueries")).hasQuery(name), "it is a named query");
                    return query;
                }
            }
        }
        return null;
    }

    /** Returns the text of the nearest {@code @Query}, or an empty one. Refuses attributes such as {@code sort}. */
    private String declaredText() {
        String text = "";
        for (MergedAnnotation<?> each :
                MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY)) {
            String type = each.getType().getSimpleName();
            if (each.getType().getName().matches(DATA + ".*\\.(Query|Aggregation|Update|Collation|Procedure)")) {
                for (String attribute : each.filterDefaultValues().asMap().keySet()) {
                    boolean isText = type.equals("Query") && attribute.equals("value");
                    require(isText || attribute.matches(HARMLESS_ATTRIBUTE), "it has @" + type + "(" + attribute + ")");
                    text = isText && text.isEmpty() ? each.getString(attribute) : text;
                }
            }
        }
        return text;
    }

    private boolean textAddsUp(String text, int items, boolean hasMerger) {
        Parameter parameter = method.getParameters()[items];
        Param renamed = parameter.getAnnotation(Param.class);
        boolean isJson = text.strip().startsWith("{");
        String name = renamed != null ? renamed.value() : parameter.getName();
        String marked = QueryText.markItems(text, name, argumentIndex(items) + (isJson ? 0 : 1));
        String field = isJson ? QueryText.filteredField(marked) : null;
        return field != null
                ? nameAddsUp("findBy" + StringUtils.capitalize(field.replaceFirst("^_id$", "id")) + "In", 0)
                : QueryText.addsUp(marked, hasMerger);
    }

    private boolean nameAddsUp(String name, int items) {
        Class<?> entity = AbstractRepositoryMetadata.getMetadata(repository).getDomainType();
        PartTree tree;
        try {
            tree = new PartTree(name, entity);
        } catch (RuntimeException noSuchProperty) {
            return false;
        }
        boolean projects = AbstractRepositoryMetadata.getMetadata(repository).getReturnedDomainClass(method) != entity;
        return tree.stream().count() == 1
                && !(tree.getSort().isSorted() || tree.isLimiting() || (tree.isDistinct() && projects))
                && tree.getParts(Part.Type.NEAR).isEmpty()
                && tree.getParts().stream()
                        .flatMap(part -> Stream.generate(() -> part).limit(part.getNumberOfArguments()))
                        .skip(items)
                        .limit(1)
                        .anyMatch(RepositoryQuery::isPlainIn);
    }

    /** Two items can select one row by a collection property, or where case is ignored. */
    private static boolean isPlainIn(Part part) {
        for (Object step : (Iterable<?>) read(part, "property")) {
            if ((Boolean) read(step, "collection")) {
                return false;
            }
        }
        return part.getType() == Part.Type.IN && part.shouldIgnoreCase() == Part.IgnoreCaseType.NEVER;
    }

    /** A {@code Class} parameter chooses a projection, and is no argument of the query. */
    private int argumentIndex(int position) {
        List<Class<?>> before = List.of(method.getParameterTypes()).subList(0, position);
        return position - Collections.frequency(before, Class.class);
    }

    /** Reads what Spring Data keeps private, or has moved to another package in version 4. */
    private static Object read(Object bean, String property) {
        return Objects.requireNonNull(new DirectFieldAccessFallbackBeanWrapper(bean).getPropertyValue(property));
    }
}
