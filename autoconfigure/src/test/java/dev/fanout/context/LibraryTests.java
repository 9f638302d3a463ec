package dev.fanout.context;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import brave.Tracing;
import brave.handler.SpanHandler;
import com.alibaba.ttl.TransmittableThreadLocal;
import com.baomidou.dynamic.datasource.DynamicRoutingDataSource;
import com.baomidou.dynamic.datasource.annotation.DS;
import com.baomidou.dynamic.datasource.annotation.DSTransactional;
import com.baomidou.dynamic.datasource.aop.DynamicDataSourceAnnotationAdvisor;
import com.baomidou.dynamic.datasource.aop.DynamicDataSourceAnnotationInterceptor;
import com.baomidou.dynamic.datasource.aop.DynamicLocalTransactionInterceptor;
import dev.fanout.FanOut;
import dev.fanout.Limited;
import dev.fanout.Plan;
import dev.fanout.testing.Apps;
import dev.fanout.testing.Jvms;
import dev.fanout.testing.Latches;
import io.micrometer.tracing.Tracer;
import io.micrometer.tracing.brave.bridge.BraveCurrentTraceContext;
import io.micrometer.tracing.brave.bridge.BraveTracer;
import io.opentelemetry.api.trace.Span;
import io.opentelemetry.context.Context;
import io.opentelemetry.sdk.testing.exporter.InMemorySpanExporter;
import io.opentelemetry.sdk.trace.SdkTracerProvider;
import io.opentelemetry.sdk.trace.export.SimpleSpanProcessor;
import io.sentry.Breadcrumb;
import io.sentry.ISentryLifecycleToken;
import io.sentry.NoOpTransportFactory;
import io.sentry.Sentry;
import io.sentry.SentryEvent;
import java.io.File;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import javax.security.auth.Subject;
import javax.security.auth.x500.X500Principal;
import org.apache.logging.log4j.CloseableThreadContext;
import org.apache.logging.log4j.ThreadContext;
import org.apache.shiro.SecurityUtils;
import org.apache.shiro.UnavailableSecurityManagerException;
import org.apache.shiro.mgt.DefaultSecurityManager;
import org.apache.shiro.subject.SimplePrincipalCollection;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.aop.Advisor;
import org.springframework.batch.core.scope.JobScope;
import org.springframework.batch.core.scope.StepScope;
import org.springframework.batch.core.scope.context.JobSynchronizationManager;
import org.springframework.batch.core.scope.context.StepSynchronizationManager;
import org.springframework.batch.test.MetaDataInstanceFactory;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.dao.DataIntegrityViolationException;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** Each library's state, on one worker that serves one user after another. */
@Timeout(120)
class LibraryTests {

    private static final List<Integer> TWO = List.of(1, 2);

    private final ApplicationContextRunner app = Apps.runner().withPropertyValues("fanout.executor.max-threads=1");

    /** Runs a task with a name in the library's state, as its users would. */
    private interface Library {
        void runAs(String name, Runnable task) throws Exception;
    }

    /** {@code leak} sets the state in a slice and never removes it. */
    private static void assertCarried(
            ApplicationContextRunner app, Library library, Supplier<Object> current, Runnable leak) {
        app.run(context -> {
            Thread caller = Thread.currentThread();
            Supplier<Object> onTheWorker = () -> {
                Apps.assertIdle(context);
                return context.getBean(FanOut.class)
                        .limited(1)
                        .map(List.of(1), id -> {
                            assertThat(Thread.currentThread()).isNotSameAs(caller);
                            Object seen = current.get();
                            leak.run();
                            return seen;
                        })
                        .get(0);
            };
            Object nobody = current.get();
            for (String name : List.of("ann", "bob")) {
                library.runAs(name, () -> {
                    assertThat(current.get()).isNotEqualTo(nobody);
                    assertThat(onTheWorker.get()).isEqualTo(current.get());
                });
            }
            assertThat(onTheWorker.get()).isEqualTo(nobody);
        });
    }

    @Test
    @SuppressWarnings("MustBeClosedChecker") // Left open on purpose.
    void openTelemetryWithNoBridge() {
        try (SdkTracerProvider provider = SdkTracerProvider.builder()
                .addSpanProcessor(SimpleSpanProcessor.create(InMemorySpanExporter.create()))
                .build()) {
            Function<String, Span> start =
                    name -> provider.get("test").spanBuilder(name).startSpan();
            assertCarried(
                    app,
                    (name, task) ->
                            Context.current().with(start.apply(name)).wrap(task).run(),
                    () -> Span.current().getSpanContext(),
                    () -> start.apply("leaked").makeCurrent());
        }
    }

    @Test
    void openTelemetrysAgentWithNoApi(@TempDir Path directory) throws Exception {
        List<String> entries = List.of(Jvms.CLASS_PATH.split(File.pathSeparator, -1));
        String agent = entries.stream()
                .filter(entry -> entry.contains("opentelemetry-javaagent"))
                .findFirst()
                .orElseThrow();
        String classPath = entries.stream()
                .filter(entry -> !entry.endsWith(".jar") || entry.matches(".*(fanout-spring|slf4j-api)[^/]*"))
                .collect(Collectors.joining(File.pathSeparator));
        String output = Jvms.run(
                directory,
                classPath,
                "-XX:TieredStopAtLevel=1",
                "-javaagent:" + agent,
                "-Dotel.traces.exporter=none",
                "-Dotel.metrics.exporter=none",
                "-Dotel.logs.exporter=none",
                "-Dotel.instrumentation.common.default-enabled=false",
                "-Dotel.instrumentation.executors.enabled=true",
                "-Dotel.instrumentation.java-http-server.enabled=true",
                "-Dotel.instrumentation.http-url-connection.enabled=true",
                TracedProgram.class.getName());
        assertThat(output).contains("Request 1: 6 of 6 in its trace", "Request 2: 6 of 6 in its trace");
    }

    @Test
    void aMicrometerTracersSpan() {
        try (Tracing brave =
                Tracing.newBuilder().addSpanHandler(new SpanHandler() {}).build()) {
            Tracer tracer = new BraveTracer(brave.tracer(), new BraveCurrentTraceContext(brave.currentTraceContext()));
            assertCarried(
                    app.withBean(Tracer.class, () -> tracer),
                    (name, task) -> {
                        try (Tracer.SpanInScope scope =
                                tracer.withSpan(tracer.nextSpan().name(name).start())) {
                            task.run();
                        }
                    },
                    () -> brave.currentTraceContext().get(),
                    () -> tracer.withSpan(tracer.nextSpan()));
        }
    }

    @Test
    void grpc() {
        io.grpc.Context.Key<String> user = io.grpc.Context.key("user");
        assertCarried(
                app,
                (name, task) -> io.grpc.Context.current().withValue(user, name).run(task),
                user::get,
                () -> {});
    }

    @Test
    void springBatchsScopes() {
        app.withInitializer(context -> {
                    context.getBeanFactory().registerScope("step", new StepScope());
                    context.getBeanFactory().registerScope("job", new JobScope());
                })
                .withBean("perStep", Object.class, Object::new, bean -> bean.setScope("step"))
                .withBean("perJob", Object.class, Object::new, bean -> bean.setScope("job"))
                .run(context -> {
                    Plan plan = context.getBean(FanOut.class).parallel();
                    Supplier<Object> beans = () -> List.of(context.getBean("perStep"), context.getBean("perJob"));
                    var step = MetaDataInstanceFactory.createStepExecution();
                    JobSynchronizationManager.register(step.getJobExecution());
                    StepSynchronizationManager.register(step);
                    try {
                        assertThat(plan.map(TWO, id -> beans.get())).containsOnly(beans.get());
                        Apps.assertIdle(context);
                    } finally {
                        StepSynchronizationManager.release();
                        JobSynchronizationManager.release();
                    }
                    assertThat(plan.map(TWO, id -> StepSynchronizationManager.getContext()))
                            .containsOnlyNulls();
                    assertThat(plan.map(TWO, id -> JobSynchronizationManager.getContext()))
                            .containsOnlyNulls();
                });
    }

    @Test
    void log4jsStack() {
        assertCarried(
                app,
                (name, task) -> {
                    try (var pushed = CloseableThreadContext.push("request").push(name)) {
                        task.run();
                    }
                },
                () -> List.copyOf(ThreadContext.getImmutableStack().asList()),
                () -> ThreadContext.push("leaked"));
    }

    @Test
    void sentrysUserAndBreadcrumbs() {
        List<SentryEvent> events = new CopyOnWriteArrayList<>();
        Sentry.init(options -> {
            options.setDsn("http://key@127.0.0.1/1");
            options.setTransportFactory(NoOpTransportFactory.getInstance());
            options.setEnableUncaughtExceptionHandler(false);
            options.setEnableShutdownHook(false);
            options.setEnableSpotlight(false);
            options.setAttachServerName(false);
            options.setBeforeSend((event, hint) -> {
                events.add(event);
                return null;
            });
        });
        try {
            app.run(context -> {
                for (String name : List.of("ann", "bob")) {
                    try (ISentryLifecycleToken request = Sentry.pushIsolationScope()) {
                        io.sentry.protocol.User user = new io.sentry.protocol.User();
                        user.setId(name);
                        Sentry.setUser(user);
                        Sentry.addBreadcrumb(name + " called");
                        context.getBean(FanOut.class).parallel().forEach(List.of(1), id -> {
                            Sentry.addBreadcrumb(name + " worked");
                            Sentry.captureMessage("in a slice");
                        });
                        Sentry.captureMessage("after the call");
                    }
                    assertThat(events).hasSize(2).allSatisfy(event -> {
                        assertThat(event.getUser().getId()).isEqualTo(name);
                        assertThat(event.getBreadcrumbs())
                                .map(Breadcrumb::getMessage)
                                .containsExactly(name + " called", name + " worked");
                    });
                    events.clear();
                    Apps.assertIdle(context);
                }
            });
        } finally {
            Sentry.close();
        }
    }

    @Test
    void shirosSubject() {
        DefaultSecurityManager manager = new DefaultSecurityManager();
        Function<String, org.apache.shiro.subject.Subject> subject =
                name -> new org.apache.shiro.subject.Subject.Builder(manager)
                        .principals(new SimplePrincipalCollection(name, "realm"))
                        .sessionCreationEnabled(false)
                        .buildSubject();
        assertCarried(
                app,
                (name, task) -> subject.apply(name).execute(task),
                () -> {
                    try {
                        return SecurityUtils.getSubject().getPrincipal();
                    } catch (UnavailableSecurityManagerException nobody) {
                        return null;
                    }
                },
                () -> org.apache.shiro.util.ThreadContext.bind(subject.apply("leaked")));
    }

    @Test
    @SuppressWarnings("ThreadLocalUsage") // No search is to find it.
    void aTransmittableThreadLocal() {
        ThreadLocal<Object> holder = new TransmittableThreadLocal<>();
        assertCarried(
                app,
                (name, task) -> {
                    holder.set(name);
                    task.run();
                    holder.remove();
                },
                holder::get,
                () -> holder.set("leaked"));
    }

    @Test
    void theJaasSubject() {
        assertCarried(
                app,
                (name, task) -> Subject.callAs(subjectOf(name), () -> {
                    task.run();
                    return true;
                }),
                Subject::current,
                () -> {});
    }

    @Test
    void aContinuationDoesNotRunAsTheJaasSubjectWhoseCallCreatedTheWorker() {
        app.run(context -> {
            Plan plan = context.getBean(FanOut.class).parallel();
            Subject.callAs(subjectOf("ann"), () -> plan.map(TWO, id -> id));
            Apps.assertIdle(context);
            CountDownLatch attached = new CountDownLatch(1);
            CompletableFuture<Object> seen = plan.mapAsync(List.of(1), id -> {
                        Latches.await(attached);
                        return CompletableFuture.completedFuture(id);
                    })
                    .thenApply(ids -> Subject.current());
            attached.countDown();
            Apps.eventually(() -> assertThat(seen).isCompletedWithValue(null));
        });
    }

    @Test
    void norDoesASliceOnAThreadOfTheUsersExecutor() {
        ExecutorService executor = Executors.newSingleThreadExecutor();
        Subject.callAs(
                subjectOf("ann"),
                () -> CompletableFuture.runAsync(() -> {}, executor).join());
        app.withBean("own", ExecutorService.class, () -> executor)
                .withPropertyValues("fanout.executor.bean-name=own")
                .run(context -> assertThat(
                                context.getBean(FanOut.class).parallel().map(List.of(1), id -> Subject.current()))
                        .containsOnlyNulls());
        executor.shutdown();
    }

    private static Subject subjectOf(String name) {
        return new Subject(true, Set.of(new X500Principal("CN=" + name)), Set.of(), Set.of());
    }

    @Test
    void dynamicDataSourcesChoiceAndItsTransaction() {
        app.withUserConfiguration(DynamicDataSources.class, Archive.class).run(context -> {
            Archive archive = context.getBean(Archive.class);
            assertThat(archive.archived(TWO)).containsExactly("ARCHIVE", "ARCHIVE");
            assertThat(archive.current(TWO)).containsExactly("MASTER", "MASTER");

            JdbcTemplate jdbc = context.getBean(JdbcTemplate.class);
            jdbc.execute("create table entries (id int check (id < 3))");
            assertThatThrownBy(() -> archive.add(List.of(1, 2, 3))).isInstanceOf(DataIntegrityViolationException.class);
            assertThat(jdbc.queryForList("select id from entries", Integer.class))
                    .isEmpty();
            archive.add(TWO);
            assertThat(jdbc.queryForList("select id from entries", Integer.class))
                    .isEqualTo(TWO);
        });
    }

    static class Archive {

        private final JdbcTemplate jdbc;

        Archive(JdbcTemplate jdbc) {
            this.jdbc = jdbc;
        }

        @DS("archive")
        @Limited(2)
        public List<String> archived(List<Integer> ids) {
            return current(ids);
        }

        @Limited(2)
        public List<String> current(List<Integer> ids) {
            return jdbc.queryForList("select database()", String.class);
        }

        @DSTransactional
        @Limited(2)
        public void add(List<Integer> ids) {
            ids.forEach(id -> jdbc.update("insert into entries values (?)", id));
        }
    }

    /** As the library's starter sets it up. */
    static class DynamicDataSources {

        @Bean
        JdbcTemplate jdbc() {
            DynamicRoutingDataSource routing = new DynamicRoutingDataSource(List.of());
            for (String name : List.of("master", "archive")) {
                routing.addDataSource(name, new DriverManagerDataSource("jdbc:h2:mem:" + name + ";DB_CLOSE_DELAY=-1"));
            }
            return new JdbcTemplate(routing);
        }

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static Advisor choice() {
            var advisor = new DynamicDataSourceAnnotationAdvisor(
                    new DynamicDataSourceAnnotationInterceptor(true, null), DS.class);
            advisor.setOrder(Ordered.HIGHEST_PRECEDENCE);
            return advisor;
        }

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        static Advisor transaction() {
            return new DynamicDataSourceAnnotationAdvisor(
                    new DynamicLocalTransactionInterceptor(true), DSTransactional.class);
        }
    }
}
