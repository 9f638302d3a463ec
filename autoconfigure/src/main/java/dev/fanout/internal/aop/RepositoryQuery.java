package dev.fanout.internal.aop;

import dev.fanout.internal.shape.Misuse;
import java.lang.reflect.Method;
import java.lang.reflect.Parameter;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.PropertyAccessorFactory;
import org.springframework.core.ResolvableType;
import org.springframework.core.annotation.MergedAnnotations;
import org.springframework.data.repository.Repository;
import org.springframework.data.repository.core.support.AbstractRepositoryMetadata;
import org.springframework.data.repository.query.Param;
import org.springframework.data.repository.query.parser.Part;
import org.springframework.data.repository.query.parser.PartTree;

/**
 * Refuses a Spring Data query whose answers for the slices do not add up to its answer for the whole. They do add up
 * when each row is selected by exactly one item. It is loaded only for a repository.
 */
final class RepositoryQuery {

    private static final String QUERY_ANNOTATION = "org.springframework.data.annotation.QueryAnnotation";
    private static final Set<String> TAKE_ENTITIES = Set.of(
            "saveAll",
            "saveAllAndFlush",
            "insert",
            "insertAll",
            "updateAll",
            "deleteAll",
            "deleteAllInBatch",
            "deleteInBatch");
    private static final Set<String> WHOLE_RESULT_PARAMETERS = Set.of(
            "org.springframework.data.domain.Sort",
            "org.springframework.data.domain.Pageable",
            "org.springframework.data.domain.Limit",
            "org.springframework.data.domain.ScrollPosition");

    private RepositoryQuery() {}

    /** Default methods and custom fragments are code like any other, and saving an entity twice is no lookup. */
    static boolean isQuery(Method method, Class<?> repository) {
        Class<?> declaring = method.getDeclaringClass();
        return !method.isDefault()
                && (declaredQuery(method) != null
                        || ((declaring == repository || Repository.class.isAssignableFrom(declaring))
                                && !TAKE_ENTITIES.contains(method.getName())));
    }

    /** {@code merges} says whether a merger combines the slices' results. */
    static void check(Method method, Class<?> repository, int[] split, boolean merges) {
        for (Class<?> parameter : method.getParameterTypes()) {
            for (Class<?> type : MethodFinder.hierarchyOf(parameter)) {
                if (WHOLE_RESULT_PARAMETERS.contains(type.getName())) {
                    throw dependsOnTheWhole("a " + type.getSimpleName() + " parameter");
                }
            }
        }
        String text = declaredQuery(method);
        String obstacle = text != null
                ? QueryText.obstacleIn(text, referencesTo(method, split), merges)
                : obstacleInName(method, repository, split);
        if (obstacle != null) {
            throw dependsOnTheWhole(obstacle);
        }
    }

    private static Misuse dependsOnTheWhole(String obstacle) {
        return new Misuse(
                "its query has " + obstacle + ", so its answer depends on all the items at once",
                "fan out a query that only selects by In, and sort, limit or combine its results afterwards");
    }

    private static @Nullable String declaredQuery(Method method) {
        return MergedAnnotations.from(method, MergedAnnotations.SearchStrategy.TYPE_HIERARCHY).stream()
                .filter(annotation ->
                        MergedAnnotations.from(annotation.getType()).isDirectlyPresent(QUERY_ANNOTATION))
                .flatMap(annotation -> annotation.getValue("value").stream())
                .filter(value -> value instanceof String text && !text.isBlank())
                .map(String.class::cast)
                .findFirst()
                .orElse(null);
    }

    private static List<String> referencesTo(Method method, int[] split) {
        List<String> references = new ArrayList<>();
        for (int position : split) {
            Parameter parameter = method.getParameters()[position];
            Param named = parameter.getAnnotation(Param.class);
            references.add(":" + (named != null ? named.value() : parameter.getName()));
            references.add("?" + (argumentIndex(method, position) + 1));
        }
        return references;
    }

    /** A {@code Class} parameter chooses a projection, and is no argument of the query. */
    private static int argumentIndex(Method method, int position) {
        return (int) Stream.of(method.getParameterTypes())
                .limit(position)
                .filter(type -> type != Class.class)
                .count();
    }

    private static @Nullable String obstacleInName(Method method, Class<?> repository, int[] split) {
        Class<?> entity = AbstractRepositoryMetadata.getMetadata(repository).getDomainType();
        PartTree tree;
        try {
            tree = new PartTree(method.getName(), entity);
        } catch (RuntimeException notDerived) {
            // A named query, whose text is not in sight. The exception's class differs between versions.
            return null;
        }
        if (tree.getSort().isSorted()) {
            return "OrderBy";
        }
        if (tree.isLimiting()) {
            return "Top or First";
        }
        if (tree.stream().count() > 1) {
            return "Or";
        }
        if (split.length > 1) {
            return "several @Items parameters, of which it matches every combination";
        }
        int argument = argumentIndex(method, split[0]);
        for (Part part : tree.getParts()) {
            argument -= part.getNumberOfArguments();
            if (argument < 0) {
                return obstacleIn(part, tree, method, entity);
            }
        }
        return null;
    }

    private static @Nullable String obstacleIn(Part part, PartTree tree, Method method, Class<?> entity) {
        if (part.getType() != Part.Type.IN && !method.getName().contains("AllById")) {
            return part.getType() == Part.Type.NOT_IN ? "NotIn" : "a condition other than In on the items";
        }
        if (part.shouldIgnoreCase() != Part.IgnoreCaseType.NEVER) {
            return "IgnoreCase, by which two items can select one row";
        }
        if (crossesCollection(part)) {
            return "In on a collection property, by which two items can select one row";
        }
        ResolvableType returned = ResolvableType.forMethodReturnType(method);
        boolean projects = returned.hasGenerics() && returned.getGeneric(0).toClass() != entity;
        return tree.isDistinct() && projects ? "Distinct on a projection" : null;
    }

    /** Reflective, as {@code PropertyPath} moved to another package in Spring Data 4. */
    private static boolean crossesCollection(Part part) {
        for (Object step : (Iterable<?>) property(part, "property")) {
            if ((Boolean) property(step, "collection")) {
                return true;
            }
        }
        return false;
    }

    private static Object property(Object bean, String name) {
        return Objects.requireNonNull(
                PropertyAccessorFactory.forBeanPropertyAccess(bean).getPropertyValue(name));
    }
}
