package dev.fanout.kotlin

import dev.fanout.Parallel
import java.util.function.Function
import java.util.function.Supplier
import kotlinx.coroutines.async
import kotlinx.coroutines.coroutineScope
import kotlinx.coroutines.yield
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.extension.ExtendWith
import org.springframework.boot.test.system.CapturedOutput
import org.springframework.boot.test.system.OutputCaptureExtension
import org.springframework.stereotype.Service

@ExtendWith(OutputCaptureExtension::class)
class StartUpTests {

    @Test
    fun `every call on this is warned of, and no call on another bean`(output: CapturedOutput) {
        application().withBean(Callers::class.java).run { assertThat(it.startupFailure).isNull() }
        val callers = Regex("Callers\\.(\\w+)(?=[,.])").findAll(output.all).map { it.groupValues[1] }.toList()
        assertThat(callers)
            .containsExactlyInAnyOrder(
                "direct",
                "byDefault",
                "inLambda",
                "inJavaLambda",
                "byReference",
                "byJavaReference",
                "inScopeFunction",
                "afterSuspending",
                "inCoroutine",
            )
    }

    @Test
    fun `a class that is not open is told how to be opened`() {
        assertThat(refusalOf(Closed::class.java)).contains("'open'", "kotlin-spring").doesNotContain("remove 'final'")
    }

    @Test
    fun `a suspend function is refused in its own terms`() {
        assertThat(refusalOf(Uncombinable::class.java))
            .contains("Uncombinable.run(List<String>)", "return List<String>, or")
        assertThat(refusalOf(ValueClass::class.java)).contains("value class Result")
    }

    private fun refusalOf(bean: Class<*>): String {
        var message = ""
        application().withBean(bean).run { message = it.startupFailure?.stackTraceToString().orEmpty() }
        return message
    }

    class Closed {
        @Parallel fun run(items: List<String>) = items
    }

    @Service
    class Uncombinable {
        @Parallel suspend fun run(items: List<String>) = items.single()
    }

    @Service
    class ValueClass {
        @Parallel suspend fun run(items: List<String>) = Result.success(items)
    }

    @Service
    class Callers {
        private val words = listOf("tea")
        private val other: Callers? = null

        @Parallel fun run(items: List<String>, times: Long = 1) = items.map { it.repeat(times.toInt()) }

        @Parallel fun copy(items: List<String>) = items

        @Parallel suspend fun later(items: List<String>) = items.also { yield() }

        fun direct() = run(words, 2)

        fun byDefault() = run(words)

        fun inLambda(times: Long): () -> Any = { run(words, times) }

        fun inJavaLambda() = Supplier { run(words) }

        fun byReference(): (List<String>) -> Any = ::copy

        fun byJavaReference() = Function(this::copy)

        fun inScopeFunction() = with(this) { copy(words) }

        suspend fun afterSuspending(): Any {
            yield()
            return later(words) + words
        }

        suspend fun inCoroutine() = coroutineScope { words.map { async { later(listOf(it)) } } }

        fun otherByDefault() = other?.run(words)

        fun otherInLambda(bean: Callers): () -> Any? = { bean.run(words) + other?.copy(words) }

        fun otherByReference(bean: Callers): (List<String>) -> Any = bean::copy

        suspend fun otherInCoroutine(bean: Callers) = coroutineScope { async { bean.later(words) } }
    }
}
