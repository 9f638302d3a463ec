package dev.fanout.internal.context;

import java.util.ArrayList;
import java.util.List;

/**
 * Lists the carriers of the libraries that are present, in the order in which they are installed. To carry another
 * library's state, write a {@link Carrier}, name the library in {@link Library}, and add it here.
 */
final class Carriers {

    private Carriers() {}

    static List<Carrier<?>> of(BeanLookup beans, List<SecurityCarrier> security) {
        List<Carrier<?>> all = new ArrayList<>(List.of(new ClassLoaderCarrier(), new MdcCarrier()));
        all.addAll(security);
        if (Library.SPRING_CONTEXT.isPresent()) {
            all.add(new LocaleCarrier());
        }
        if (Library.SPRING_WEB.isPresent()) {
            all.add(new RequestCarrier());
            all.add(BeanCreationLocks.carrier());
        }
        if (Library.BATCH_STEP.isPresent()) {
            all.add(new BatchCarrier(Library.BATCH_JOB, "getJobExecution"));
            all.add(new BatchCarrier(Library.BATCH_STEP, "getStepExecution"));
        }
        if (Library.DYNAMIC_DATASOURCE.isPresent()) {
            all.add(new DynamicDataSourceCarrier());
        }
        if (Library.GRPC.isPresent()) {
            all.add(new GrpcCarrier());
        }
        if (Library.LOG4J.isPresent()) {
            all.add(new Log4jCarrier());
        }
        if (Library.SENTRY.isPresent()) {
            all.add(new SentryCarrier());
        }
        if (Library.SHIRO.isPresent()) {
            all.add(new ShiroCarrier());
        }
        if (Library.TRANSMITTABLE.isPresent()) {
            all.add(new TransmittableCarrier());
        }
        // The observation makes its own span current, so the tracers follow it: the caller's may be one further in.
        if (Library.OBSERVATION.isPresent()) {
            all.add(new ObservationCarrier());
        }
        for (Library library : List.of(Library.OPENTELEMETRY, Library.OPENTELEMETRY_AGENT)) {
            if (library.isPresent()) {
                all.add(new OpenTelemetryCarrier(library));
            }
        }
        if (Library.TRACING.isPresent()) {
            all.addAll(TracerCarrier.forEachTracer(beans));
        }
        return all;
    }
}
