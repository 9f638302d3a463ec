package dev.fanout.benchmarks

import dev.fanout.Limited
import java.util.function.UnaryOperator
import kotlinx.coroutines.Dispatchers
import kotlinx.coroutines.async
import kotlinx.coroutines.awaitAll
import kotlinx.coroutines.delay
import kotlinx.coroutines.runBlocking
import kotlinx.coroutines.sync.Semaphore
import kotlinx.coroutines.sync.withPermit

/** Two ways to map items with a function that suspends for each one's milliseconds, if it has any. */
class Coroutines(
    private val items: List<Any>,
    private val millis: Map<Any, Long>,
    private val task: UnaryOperator<Any>,
) {

    open class Service {
        @Limited(limitString = "\${load.limit}")
        open suspend fun map(items: List<Any>, work: suspend (Any) -> Any): List<Any> = items.map { work(it) }
    }

    private val work: suspend (Any) -> Any = { item ->
        delay(millis[item] ?: 0)
        task.apply(item)
    }

    fun through(service: Service): List<Any> = runBlocking(Dispatchers.Default) { service.map(items, work) }

    fun underSemaphore(limit: Int): List<Any> =
        runBlocking(Dispatchers.Default) {
            val semaphore = Semaphore(limit)
            items.map { async { semaphore.withPermit { work(it) } } }.awaitAll()
        }
}
