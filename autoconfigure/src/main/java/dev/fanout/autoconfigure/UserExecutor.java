package dev.fanout.autoconfigure;

import dev.fanout.internal.shape.MisuseException;
import java.util.List;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionHandler;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactoryUtils;
import org.springframework.beans.factory.ListableBeanFactory;
import org.springframework.scheduling.concurrent.ConcurrentTaskExecutor;
import org.springframework.scheduling.concurrent.ThreadPoolTaskExecutor;

/** Finds and checks the bean that {@code fanout.executor.bean-name} names. */
final class UserExecutor {

    private UserExecutor() {}

    static Executor find(ListableBeanFactory beans, String name) {
        String setting = "fanout.executor.bean-name is '" + name + "', but ";
        if (!beans.containsBean(name)) {
            throw new MisuseException(setting + "there is no such bean.", chooseAnother(beans));
        }
        Object bean = beans.getBean(name);
        if (!(bean instanceof Executor executor)) {
            throw new MisuseException(
                    setting + "that bean is a " + bean.getClass().getName() + ", not an Executor.",
                    chooseAnother(beans));
        }
        RejectedExecutionHandler handler = rejectionHandlerOf(executor);
        if (handler instanceof ThreadPoolExecutor.DiscardPolicy
                || handler instanceof ThreadPoolExecutor.DiscardOldestPolicy) {
            throw new MisuseException(
                    setting + "that pool silently discards tasks when it is full ("
                            + handler.getClass().getSimpleName() + "), so calls would stall.",
                    "give the pool ThreadPoolExecutor.AbortPolicy, or remove the property to use the starter's own threads.");
        }
        return executor;
    }

    /** Boot's own executor is not suggested: {@code @Async} methods that fan out could fill it and wait for ever. */
    private static String chooseAnother(ListableBeanFactory beans) {
        List<String> names = Stream.of(
                        BeanFactoryUtils.beanNamesForTypeIncludingAncestors(beans, Executor.class, true, false))
                .filter(name -> !name.equals("applicationTaskExecutor"))
                .toList();
        return (names.isEmpty() ? "declare an Executor bean of that name" : "name one of the Executor beans " + names)
                + ", or remove the property to use the starter's own threads.";
    }

    private static @Nullable RejectedExecutionHandler rejectionHandlerOf(Executor executor) {
        if (executor instanceof ThreadPoolTaskExecutor spring) {
            return rejectionHandlerOf(spring.getThreadPoolExecutor());
        }
        if (executor instanceof ConcurrentTaskExecutor adapter) {
            return rejectionHandlerOf(adapter.getConcurrentExecutor());
        }
        return executor instanceof ThreadPoolExecutor pool ? pool.getRejectedExecutionHandler() : null;
    }
}
