package dev.fanout.internal.context;

import io.grpc.Context;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Carries gRPC's context, with its deadline and its cancellation. */
final class GrpcCarrier implements Carrier<Context> {

    @Override
    public Context capture(boolean blocking) {
        return Context.current();
    }

    @Override
    public Undo install(@Nullable Context context) {
        Context own = Objects.requireNonNull(context).attach();
        return () -> context.detach(own);
    }
}
