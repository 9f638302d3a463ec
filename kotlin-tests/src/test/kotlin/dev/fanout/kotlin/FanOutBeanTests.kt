package dev.fanout.kotlin

import dev.fanout.FanOut
import dev.fanout.support.StandaloneFanOut
import java.io.IOException
import java.util.concurrent.Callable
import java.util.concurrent.CompletableFuture.completedFuture
import java.util.concurrent.atomic.AtomicInteger
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.AfterEach
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.assertThrows

/** Most of what this tests is that it compiles. */
class FanOutBeanTests {

    private val fanOut = StandaloneFanOut.builder().build()
    private val plan = fanOut.limited(2)
    private val words = listOf("tea", "bread")
    private val lengths = listOf(3, 5)

    @AfterEach fun close() = fanOut.close()

    @Test
    fun `every operation takes a trailing lambda and no type arguments`() {
        val sum = AtomicInteger()
        plan.forEach(words) { sum.addAndGet(it.length) }
        assertThat(sum).hasValue(8)
        same(plan.map(words) { it.length }, lengths)
        same(plan.toMap(words) { it.length }, mapOf("tea" to 3, "bread" to 5))
        same(plan.mapBatches(words, 2) { batch -> batch.map { it.length } }, lengths)
        same(plan.settle(words) { it.length }.map { it.value() }, lengths)
        same(plan.first(words.take(1)) { it.length }, 3)
        same(plan.mapAsync(words) { completedFuture(it.length) }.join(), lengths)
        same(plan.stream(words) { it.length }.toList(), lengths)
        same(plan.all(words.map { Callable { it.length } }), lengths)
        same(plan.zip({ "tea" }, { 2 }) { word, count -> word.repeat(count) }, "teatea")
        same(plan.zip({ "tea" }, { 1 }, { 2 }) { word, from, to -> word.substring(from, to) }, "e")
        same(fanOut.series().reduce(words, 0) { total, word -> total + word.length }, 8)
    }

    @Test
    fun `so does every operation on a stream`() {
        val sum = AtomicInteger()
        plan.forEach(words.stream()) { sum.addAndGet(it.length) }
        assertThat(sum).hasValue(8)
        same(plan.map(words.stream()) { it.length }, lengths)
        same(plan.toMap(words.stream()) { it.length }, mapOf("tea" to 3, "bread" to 5))
        same(plan.mapBatches(words.stream(), 2) { batch -> batch.map { it.length } }, lengths)
        same(plan.settle(words.stream()) { it.length }.map { it.value() }, lengths)
        same(plan.first(words.stream().limit(1)) { it.length }, 3)
        same(plan.mapAsync(words.stream()) { completedFuture(it.length) }.join(), lengths)
        same(plan.stream(words.stream()) { it.length }.toList(), lengths)
        same(fanOut.series().reduce(words.stream(), 0) { total, word -> total + word.length }, 8)
    }

    @Test
    fun `references, nulls, settings and explicit types compile too`() {
        same(plan.map(words, String::length), lengths)
        same(plan.map(listOf("tea", null)) { it?.length }, listOf(3, null))
        same(
            plan.key { word: String -> word.first() }.weight { word: String -> word.length * 1.0 }.map(words) { it },
            words,
        )
        same(plan.map<String, Int, Exception>(words) { it.length }, lengths)
        same(plan.map(words, FanOut.Task<String, Int, Exception> { it.length }), lengths)
    }

    @Test
    fun `a checked exception is thrown as it is`() {
        assertThrows<IOException> { plan.forEach(words) { throw IOException() } }
    }

    private fun same(actual: Any?, expected: Any?) {
        assertThat(actual).isEqualTo(expected)
    }
}
