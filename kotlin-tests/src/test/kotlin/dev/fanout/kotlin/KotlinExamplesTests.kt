package dev.fanout.kotlin

import dev.fanout.FanOut
import dev.fanout.Limited
import java.io.File
import kotlinx.coroutines.flow.Flow
import kotlinx.coroutines.flow.asFlow
import kotlinx.coroutines.flow.map
import kotlinx.coroutines.flow.toList
import kotlinx.coroutines.runBlocking
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.Timeout
import org.springframework.stereotype.Service

@Timeout(60)
class KotlinExamplesTests {

    @Test
    fun `every block of the page stands in this file`() {
        fun String.withoutIndentation() = lines().joinToString("\n") { it.trim() }
        val source = File("src/test/kotlin/dev/fanout/kotlin/KotlinExamplesTests.kt").readText()
        val blocks = File("../docs/kotlin.md").readText().split("```kotlin\n").drop(1).map { it.substringBefore("```") }
        assertThat(source.withoutIndentation()).contains(blocks.map { it.withoutIndentation() })
    }

    @Test
    fun `the examples fan out`() {
        val skus = listOf("tea", "bread")
        val quotes = listOf(Quote(3), Quote(5))
        application().withBean(Client::class.java).withBean(Pricing::class.java).withBean(Ticker::class.java).run {
            context ->
            runBlocking {
                assertThat(context.getBean(Pricing::class.java).quotes(skus)).isEqualTo(quotes)
                assertThat(context.getBean(Ticker::class.java).quotes(skus).toList()).isEqualTo(quotes)
            }
            val fanOut = context.getBean(FanOut::class.java)

            val lengths = fanOut.limited(8).map(skus) { it.length }

            assertThat(lengths).containsExactly(3, 5)
        }
    }

    @Service
    class Pricing(private val client: Client) {

        @Limited(8, timeout = "5s")
        suspend fun quotes(skus: List<String>): List<Quote> {
            return skus.map { client.quote(it) }
        }
    }

    @Service
    class Ticker(private val client: Client) {

        @Limited(8)
        fun quotes(skus: List<String>): Flow<Quote> {
            return skus.asFlow().map { client.quote(it) }
        }
    }

    data class Quote(val price: Int)

    class Client {
        private val meetings = ArrayDeque(List(2) { Meeting(2) }.flatMap { listOf(it, it) })

        suspend fun quote(sku: String): Quote {
            meetings.removeFirst().attend()
            return Quote(sku.length)
        }
    }
}
