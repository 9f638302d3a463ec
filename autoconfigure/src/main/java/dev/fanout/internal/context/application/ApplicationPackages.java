package dev.fanout.internal.context.application;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.annotation.AnnotatedBeanDefinition;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.boot.autoconfigure.AutoConfigurationPackages;
import org.springframework.context.annotation.ComponentScan;
import org.springframework.context.annotation.ComponentScans;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.StringUtils;

/** The packages of the application's own classes: those that it scans or auto-configures, and their siblings. */
record ApplicationPackages(List<String> roots) {

    /** The packages that unrelated projects share: a top-level domain, a public host, or a large publisher. */
    private static final Pattern SHARED =
            Pattern.compile("|(com|org|net|edu|gov|dev|app|[a-z]{2})(\\.(ac|co|com|edu|gov"
                    + "|net|org|github|gitlab|gitee|alibaba|apache|eclipse|google|jboss|springframework))?");

    static ApplicationPackages of(ConfigurableListableBeanFactory beans, Environment environment, List<String> listed) {
        List<String> bases = scannedBy(beans, environment);
        Set<String> all = new LinkedHashSet<>(listed);
        if (AutoConfigurationPackages.has(beans)) {
            // The main class's package is the application's own, even with a name such as "app".
            all.addAll(AutoConfigurationPackages.get(beans));
            bases.addAll(AutoConfigurationPackages.get(beans));
        }
        for (String base : bases) {
            String parent = ClassUtils.getPackageName(base);
            if (!SHARED.matcher(base).matches()) {
                all.add(SHARED.matcher(parent).matches() ? base : parent);
            }
        }
        return new ApplicationPackages(all.stream()
                .filter(name -> all.stream().noneMatch(other -> name.startsWith(other + ".")))
                .map(name -> name + ".")
                .toList());
    }

    /** Reads the annotations, as bean definitions that were generated ahead of time do not tell of a scan. */
    private static List<String> scannedBy(ConfigurableListableBeanFactory beans, Environment environment) {
        List<String> bases = new ArrayList<>();
        for (String name : beans.getBeanDefinitionNames()) {
            Class<?> type = scannerCandidate(beans.getBeanDefinition(name), beans.getBeanClassLoader());
            if (type == null) {
                continue;
            }
            for (ComponentScan scan : AnnotatedElementUtils.getMergedRepeatableAnnotations(type, ComponentScan.class)) {
                for (String packages : scan.basePackages()) {
                    for (String one :
                            StringUtils.tokenizeToStringArray(environment.resolvePlaceholders(packages), ",; \t\n")) {
                        bases.add(one.replaceFirst("\\.?\\w*\\*.*", ""));
                    }
                }
                Stream.of(scan.basePackageClasses()).forEach(marker -> bases.add(marker.getPackageName()));
                if (scan.basePackages().length + scan.basePackageClasses().length == 0) {
                    bases.add(type.getPackageName());
                }
            }
        }
        return bases;
    }

    private static @Nullable Class<?> scannerCandidate(BeanDefinition definition, @Nullable ClassLoader loader) {
        String name = definition.getBeanClassName();
        if (name == null
                || definition.getFactoryMethodName() != null
                || (definition instanceof AnnotatedBeanDefinition annotated
                        && !annotated.getMetadata().isAnnotated(ComponentScan.class.getName())
                        && !annotated.getMetadata().isAnnotated(ComponentScans.class.getName()))) {
            return null;
        }
        try {
            return ClassUtils.getUserClass(ClassUtils.forName(name, loader));
        } catch (ClassNotFoundException | LinkageError unusable) {
            return null;
        }
    }

    boolean contains(String className) {
        for (String root : roots) {
            if (className.startsWith(root)) {
                return !className.startsWith("dev.fanout.internal.");
            }
        }
        return false;
    }
}
