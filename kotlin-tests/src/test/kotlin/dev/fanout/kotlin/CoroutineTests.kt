package dev.fanout.kotlin

import dev.fanout.*
import dev.fanout.autoconfigure.FanOutAutoConfiguration
import java.io.IOException
import java.time.Duration
import java.util.concurrent.ConcurrentHashMap
import java.util.concurrent.CopyOnWriteArrayList
import java.util.concurrent.CountDownLatch
import java.util.concurrent.Executors
import java.util.concurrent.atomic.AtomicInteger
import kotlinx.coroutines.*
import kotlinx.coroutines.flow.*
import kotlinx.coroutines.reactor.ReactorContext
import kotlinx.coroutines.reactor.asCoroutineContext
import org.aopalliance.intercept.MethodInterceptor
import org.assertj.core.api.Assertions.assertThat
import org.junit.jupiter.api.Test
import org.junit.jupiter.api.Timeout
import org.junit.jupiter.api.assertThrows
import org.slf4j.MDC
import org.springframework.aop.Advisor
import org.springframework.aop.support.NameMatchMethodPointcutAdvisor
import org.springframework.beans.factory.annotation.Autowired
import org.springframework.beans.factory.config.BeanDefinition
import org.springframework.boot.autoconfigure.ImportAutoConfiguration
import org.springframework.boot.test.context.SpringBootTest
import org.springframework.cache.annotation.Cacheable
import org.springframework.cache.annotation.EnableCaching
import org.springframework.cache.concurrent.ConcurrentMapCacheManager
import org.springframework.context.annotation.Bean
import org.springframework.context.annotation.Configuration
import org.springframework.context.annotation.Import
import org.springframework.context.annotation.Role
import org.springframework.core.task.TaskDecorator
import org.springframework.jdbc.datasource.DataSourceTransactionManager
import org.springframework.jdbc.datasource.DriverManagerDataSource
import org.springframework.stereotype.Service
import org.springframework.transaction.support.TransactionSynchronizationManager.isActualTransactionActive
import org.springframework.transaction.support.TransactionTemplate
import reactor.util.context.Context

private typealias Work = suspend (Int) -> Any?

private val decorated = ThreadLocal<Any?>()

@Timeout(60)
@SpringBootTest(
    classes = [CoroutineTests.Application::class],
    properties =
        ["fanout.executor.max-threads=2", "fanout.limits.one.concurrency=1", "fanout.limits.two.concurrency=2"],
)
class CoroutineTests(@param:Autowired val service: Functions, @param:Autowired val advice: CountingAdvice) {

    private val items = listOf(1, 2, 3)

    @Test
    fun `more slices wait at once than there are threads, up to the limit`() = test {
        val meeting = Meeting(50)
        val inFlight = AtomicInteger()
        val results =
            service.wide((1..200).toList()) {
                assertThat(inFlight.incrementAndGet()).isLessThanOrEqualTo(50)
                meeting.attend()
                inFlight.decrementAndGet()
                it
            }
        assertThat(results).isEqualTo((1..200).toList())
    }

    @Test
    fun `results of every shape are combined`() = test {
        assertThat(service.wide(emptyList()) { it }).isEmpty()
        assertThat(service.sum(items)).isEqualTo(6)
        assertThat(service.total(items, 10)).isEqualTo(16)
        assertThat(service.doubled(mapOf("a" to 1, "b" to 2))).isEqualTo(mapOf("a" to 2, "b" to 4))
        assertThat(service.counted(items.asSequence())).containsExactly(2, 1)
        val changed = items.toMutableList()
        service.negate(changed)
        assertThat(changed).containsExactly(-1, -2, -3)
    }

    @Test
    fun `slices have the caller's coroutine context and dispatcher`() = test {
        Executors.newSingleThreadExecutor().asCoroutineDispatcher().use { dispatcher ->
            withContext(dispatcher + CoroutineName("ann") + Context.of("key", "value").asCoroutineContext()) {
                val seen: Work = {
                    val context = currentCoroutineContext()
                    listOf(Thread.currentThread(), context[CoroutineName], context[ReactorContext]?.context?.get("key"))
                }
                val expected = List(3) { seen(0) }
                assertThat(service.wide(items, seen)).isEqualTo(expected)
                assertThat(service.advised(items, seen)).isEqualTo(expected)
                assertThat(service.flowing(items, seen).toList()).isEqualTo(expected)
                assertThat(service.suspendingFlow(items, seen).toList()).isEqualTo(expected)
            }
        }
    }

    @Test
    fun `slices have the caller's thread-bound context on any dispatcher, and leave none behind`() {
        Executors.newFixedThreadPool(3).asCoroutineDispatcher().use { pool ->
            for (context in listOf(CoroutineName("runBlocking"), Dispatchers.Unconfined, pool)) {
                runBlocking(context) {
                    val collection = MDC.putCloseable("user", "ann").use { service.flowing(items) { MDC.get("user") } }
                    assertThat(collection.flowOn(Dispatchers.IO).toList()).containsOnly("ann")
                }
                runBlocking(context) {
                    MDC.put("user", "bob")
                    assertThat(service.wide((1..20).toList()) { MDC.get("user") }).containsOnly("bob")
                }
                MDC.clear()
            }
            val users = runBlocking { withContext(pool) { threadsOf(pool) } }
            // Only the pool's thread that was the caller still has the user, which it set itself.
            assertThat(users.filterNotNull()).containsExactly("bob")
        }
    }

    @Test
    fun `a function that makes a flow has the context of its call, not of the collection`() = test {
        val flow = MDC.putCloseable("user", "ann").use { service.eager(items) { MDC.get("user") } }
        MDC.putCloseable("user", "bob").use { assertThat(flow.toList()).containsOnly("ann") }
    }

    @Test
    fun `slices do not see what another coroutine left on the caller's pooled thread`() {
        Executors.newSingleThreadExecutor().asCoroutineDispatcher().use { pool ->
            runBlocking(pool) {
                MDC.put("user", "ann")
                launch { MDC.put("user", "bob") }
                assertThat(service.wide(items) { MDC.get("user") }).containsOnly("ann")
            }
        }
    }

    @Test
    fun `a decorator does not clean up the thread of runBlocking`() = test {
        decorated.set("ann")
        assertThat(service.wide(items) { decorated.get() }).containsOnly("ann")
        assertThat(decorated.get()).isEqualTo("ann")
        decorated.remove()
    }

    @Test
    fun `a context that cannot be set on the dispatcher fails the call, even under SKIP`() {
        Executors.newSingleThreadExecutor().asCoroutineDispatcher().use { pool ->
            runBlocking(pool) {
                decorated.set(Thread.currentThread())
                assertThrows<IllegalStateException> { service.skipping(items) { it } }
                assertThrows<IllegalStateException> { service.skippingFlow(items) { it }.toList() }
            }
        }
    }

    /** Returns the user of each of the pool's three threads. */
    private suspend fun threadsOf(pool: CoroutineDispatcher): List<String?> = coroutineScope {
        val all = CountDownLatch(3)
        List(3) {
                async(pool) {
                    all.countDown()
                    all.await()
                    MDC.get("user")
                }
            }
            .awaitAll()
    }

    @Test
    fun `cancelling the caller cancels its slices, and starts no more`() = test {
        val calls =
            listOf<suspend (Work) -> Any?>(
                { service.limited(items, it) },
                { service.advised(items, it) },
                { service.flowing(items, it).toList() },
                { service.suspendingFlow(items, it).toList() },
            )
        for (call in calls) {
            val started = Meeting(2)
            val ended = Meeting(2)
            val seen = CopyOnWriteArrayList<Int>()
            val caller = launch {
                call {
                    seen.add(it)
                    try {
                        started.attend()
                        awaitCancellation()
                    } finally {
                        withContext(NonCancellable) { ended.attend() }
                    }
                }
            }
            started.await()
            caller.cancelAndJoin()
            ended.await()
            assertThat(seen).containsExactlyInAnyOrder(1, 2)
        }
    }

    private val secondFails: Work = { if (it == 2) throw IOException("broken") else it }

    @Test
    fun `a failure follows the policy, and does not cancel the caller`() = test {
        assertThat(assertThrows<IOException> { service.limited(items, secondFails) }).hasMessage("broken")
        assertThat(assertThrows<IOException> { service.advised(items, secondFails) }).hasMessage("broken")
        assertThat(service.skipping(items, secondFails)).containsExactly(1, 3)
        assertThat(assertThrows<FanOutException> { service.collecting(items, secondFails) })
            .hasRootCauseInstanceOf(IOException::class.java)
        assertThat(service.skipping(items) { if (it == 2) withTimeout(1) { awaitCancellation() } else it })
            .containsExactly(1, 3)
        assertThat(isActive).isTrue()
    }

    @Test
    fun `a failure under CANCEL waits for the other slices to clean up`() = test {
        val started = Meeting(3)
        val cleanedUp = AtomicInteger()
        assertThrows<IOException> {
            service.cancelling(items) {
                try {
                    started.attend()
                    secondFails(it)
                    awaitCancellation()
                } finally {
                    withContext(NonCancellable + Dispatchers.IO) { cleanedUp.incrementAndGet() }
                }
            }
        }
        assertThat(cleanedUp).hasValue(3)
    }

    @Test
    fun `a timeout ends the call and cancels its slices`() = test {
        val jobs = CopyOnWriteArrayList<Job>()
        val endless: Work = {
            jobs.add(currentCoroutineContext().job)
            awaitCancellation()
        }
        assertThrows<FanOutTimeoutException> { service.timed(items, endless) }
        assertThrows<FanOutTimeoutException> { service.timedFlow(items, endless).toList() }
        jobs.joinAll()
    }

    @Test
    fun `a slice that outlives its timeout keeps its permit`() = test {
        val release = CompletableDeferred<Unit>()
        val results = service.sliceTimed(listOf(1)) { withContext(NonCancellable) { release.await() } }
        assertThat(results).isEmpty()
        assertThrows<FanOutTimeoutException> { service.timedOnOnePermit(items) { it } }
        release.complete(Unit)
        assertThat(service.onOnePermit(items) { it }).isEqualTo(items)
    }

    @Test
    fun `a nested call borrows the permit of its slice`() = test {
        val results =
            service.onOnePermit(items) { outer ->
                yield()
                service.onOnePermit(items) { it * outer }
            }
        assertThat(results).containsExactly(listOf(1, 2, 3), listOf(2, 4, 6), listOf(3, 6, 9))
    }

    @Test
    fun `an overloaded slice is tried again`() = test {
        val refused = ConcurrentHashMap.newKeySet<Int>()
        val work: Work = { if (refused.add(it)) throw OverloadException(Duration.ofMillis(1), IOException()) else it }
        assertThat(service.retrying(items, work)).isEqualTo(items)
        refused.clear()
        assertThat(service.retryingFlow(items, work).toList()).isEqualTo(items)
    }

    @Test
    fun `other advice runs once or per slice, as on any method`() = test {
        val before = advice.calls.get()
        assertThat(service.advised(items) { it }).isEqualTo(items)
        assertThat(service.advisedFlow(items).toList()).isEqualTo(items)
        assertThat(advice.calls.get() - before).isEqualTo(6)
        val runs = AtomicInteger()
        repeat(2) { assertThat(service.cached(items) { runs.incrementAndGet() }).hasSize(3) }
        assertThat(runs).hasValue(3)
    }

    @Test
    fun `under runBlocking, slices are in the thread's transaction unless they detach`() {
        TransactionTemplate(DataSourceTransactionManager(DriverManagerDataSource("jdbc:h2:mem:"))).execute {
            test {
                assertThat(service.limited(items) { isActualTransactionActive() }).containsOnly(true)
                assertThat(service.eager(items) { isActualTransactionActive() }.toList()).containsOnly(true)
                assertThat(service.detached(items) { isActualTransactionActive() }).containsOnly(false)
            }
        }
    }

    @Test
    fun `a flow is cold and in order, and may hold null`() = test {
        val runs = AtomicInteger()
        val meeting = Meeting(2)
        val flow =
            service.flowing(items) {
                runs.incrementAndGet()
                meeting.attend()
                it.takeIf { it != 2 }
            }
        assertThat(runs).hasValue(0)
        repeat(2) { assertThat(flow.toList()).containsExactly(1, null, 3) }
        assertThat(runs).hasValue(6)
        assertThat(service.flowing(emptyList()) { it }.toList()).isEmpty()
        assertThat(service.suspendingFlow(emptyList()) { it }.toList()).isEmpty()
        assertThat(assertThrows<IllegalStateException> { service.suspendingFlow(items) { null }.toList() })
            .hasMessageContaining("Remove 'suspend'")
    }

    @Test
    fun `a flow delivers what came before its failure`() = test {
        val delivered = mutableListOf<Any?>()
        assertThrows<IOException> { service.batchedFlow(listOf(0, 4, 1, 2, 3), secondFails).toList(delivered) }
        assertThat(delivered).containsExactly(0, 4, 1)
        assertThat(service.skippingFlow(items, secondFails).toList()).containsExactly(1, 3)
    }

    @Test
    fun `a flow stays a bounded way ahead of its collector`() = test {
        val runs = AtomicInteger()
        assertThat(service.flowing((1..10_000).toList()) { runs.incrementAndGet() }.first()).isNotNull()
        assertThat(runs.get()).isLessThan(100)
    }

    @Test
    fun `a sequence is pulled lazily on the caller's thread`() {
        val pulledOn = mutableSetOf<Thread>()
        val endless = generateSequence(1) { it + 1 }.onEach { pulledOn.add(Thread.currentThread()) }
        assertThat(service.squares(endless).use { it.limit(3).toList() }).containsExactly(1, 4, 9)
        assertThat(pulledOn).containsExactly(Thread.currentThread())
        assertThat(service.squares(emptySequence<Int>().constrainOnce()).toList()).isEmpty()
    }

    private fun test(body: suspend CoroutineScope.() -> Unit) = runBlocking(block = body)

    @Service
    class Functions {
        @Limited(50) suspend fun wide(items: List<Int>, work: Work) = items.map { work(it) }

        @Limited(2) suspend fun limited(items: List<Int>, work: Work) = items.map { work(it) }

        @Limited(2) suspend fun advised(items: List<Int>, work: Work) = items.map { work(it) }

        @Limited(2) suspend fun advisedFlow(items: List<Int>) = items.asFlow()

        @Parallel
        @Cacheable("results", key = "#items")
        suspend fun cached(items: List<Int>, work: Work) = items.map { work(it) }

        @Parallel(onFailure = FailurePolicy.SKIP)
        suspend fun skipping(items: List<Int>, work: Work) = items.map { work(it) }

        @Parallel(onFailure = FailurePolicy.COLLECT)
        suspend fun collecting(items: List<Int>, work: Work) = items.map { work(it) }

        @Limited(3, onFailure = FailurePolicy.CANCEL)
        suspend fun cancelling(items: List<Int>, work: Work) = items.map { work(it) }

        @Parallel(timeout = "50ms") suspend fun timed(items: List<Int>, work: Work) = items.map { work(it) }

        @Parallel(sliceTimeout = "500ms", sharedLimit = "one", onFailure = FailurePolicy.SKIP)
        suspend fun sliceTimed(items: List<Int>, work: Work) = items.map { work(it) }

        @Parallel(sharedLimit = "one") suspend fun onOnePermit(items: List<Int>, work: Work) = items.map { work(it) }

        @Parallel(sharedLimit = "one", timeout = "200ms")
        suspend fun timedOnOnePermit(items: List<Int>, work: Work) = items.map { work(it) }

        @Parallel(sharedLimit = "two", overloadRetries = 1)
        suspend fun retrying(items: List<Int>, work: Work) = items.map { work(it) }

        @Parallel(transaction = TransactionPolicy.DETACH)
        suspend fun detached(items: List<Int>, work: Work) = items.map { work(it) }

        @Parallel(merger = Merger.Sum::class) suspend fun sum(items: List<Int>) = items.sum()

        @Series suspend fun total(items: List<Int>, @Previous previous: Int) = previous + items.single()

        @Parallel suspend fun doubled(prices: Map<String, Int>) = prices.mapValues { it.value * 2 }

        @Parallel(batchSize = 2) suspend fun counted(items: Sequence<Int>) = listOf(items.count())

        @Parallel
        suspend fun negate(items: MutableList<Int>) {
            yield()
            items.replaceAll { -it }
        }

        @Limited(2) fun flowing(items: List<Int>, work: Work) = items.asFlow().map(work)

        @Limited(2)
        suspend fun suspendingFlow(items: List<Int>, work: Work): Flow<Any?> {
            yield()
            return items.asFlow().map(work)
        }

        @Limited(2) fun eager(items: List<Int>, read: () -> Any?) = items.map { read() }.asFlow()

        @Limited(2, batchSize = 2) fun batchedFlow(items: List<Int>, work: Work) = items.asFlow().map(work)

        @Parallel(onFailure = FailurePolicy.SKIP)
        fun skippingFlow(items: List<Int>, work: Work) = items.asFlow().map(work)

        @Parallel(timeout = "50ms") fun timedFlow(items: List<Int>, work: Work) = items.asFlow().map(work)

        @Parallel(sharedLimit = "two", overloadRetries = 1)
        fun retryingFlow(items: List<Int>, work: Work) = items.asFlow().map(work)

        @Limited(2)
        fun squares(items: Sequence<Int>): java.util.stream.Stream<Int> = items.map { it * it }.toList().stream()
    }

    class CountingAdvice {
        val calls = AtomicInteger()
    }

    @Configuration
    @EnableCaching(proxyTargetClass = true)
    @ImportAutoConfiguration(FanOutAutoConfiguration::class)
    @Import(Functions::class, CountingAdvice::class)
    class Application {
        @Bean
        fun decorator() = TaskDecorator { task ->
            val value = decorated.get()
            Runnable {
                check(value != Thread.currentThread())
                decorated.set(value)
                task.run()
                decorated.remove()
            }
        }

        @Bean fun cacheManager() = ConcurrentMapCacheManager()

        @Bean
        @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
        fun counting(counter: CountingAdvice): Advisor {
            val advice = MethodInterceptor { call -> call.proceed().also { counter.calls.incrementAndGet() } }
            return NameMatchMethodPointcutAdvisor(advice).apply { setMappedName("advised*") }
        }
    }
}
