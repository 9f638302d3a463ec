package dev.fanout.internal.context;

import org.jspecify.annotations.Nullable;
import org.springframework.context.i18n.LocaleContext;
import org.springframework.context.i18n.LocaleContextHolder;
import org.springframework.context.i18n.SimpleLocaleContext;
import org.springframework.context.i18n.SimpleTimeZoneAwareLocaleContext;
import org.springframework.context.i18n.TimeZoneAwareLocaleContext;

/** Carries the locale and time zone. */
final class LocaleCarrier extends HolderCarrier<LocaleContext> {

    /** MVC's context asks the request each time, which is not thread-safe and may be over before a future's slices. */
    @Override
    public @Nullable LocaleContext capture(boolean blocking) {
        LocaleContext context = get();
        if (context == null || context instanceof SimpleLocaleContext) {
            return context;
        }
        try {
            return context instanceof TimeZoneAwareLocaleContext zoned
                    ? new SimpleTimeZoneAwareLocaleContext(zoned.getLocale(), zoned.getTimeZone())
                    : new SimpleLocaleContext(context.getLocale());
        } catch (RuntimeException unresolvable) {
            // As without fan-out, only code that asks for the locale is to fail.
            return context;
        }
    }

    @Override
    @Nullable
    LocaleContext get() {
        return LocaleContextHolder.getLocaleContext();
    }

    @Override
    void set(@Nullable LocaleContext context) {
        LocaleContextHolder.setLocaleContext(context);
    }
}
