package dev.fanout.kotlin

import dev.fanout.autoconfigure.FanOutAutoConfiguration
import java.util.concurrent.atomic.AtomicInteger
import kotlinx.coroutines.CompletableDeferred
import org.springframework.boot.autoconfigure.AutoConfigurations
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration
import org.springframework.boot.test.context.runner.ApplicationContextRunner

fun application(): ApplicationContextRunner =
    ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(AopAutoConfiguration::class.java, FanOutAutoConfiguration::class.java))

/** Holds coroutines until [parties] have arrived, which a loop never achieves. */
class Meeting(private val parties: Int) {
    private val arrived = AtomicInteger()
    private val complete = CompletableDeferred<Unit>()

    suspend fun attend() {
        if (arrived.incrementAndGet() == parties) complete.complete(Unit)
        complete.await()
    }

    suspend fun await() = complete.await()
}
