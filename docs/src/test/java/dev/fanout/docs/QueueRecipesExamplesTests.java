package dev.fanout.docs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.mockito.ArgumentMatchers.any;
import static org.mockito.Mockito.CALLS_REAL_METHODS;
import static org.mockito.Mockito.doAnswer;
import static org.mockito.Mockito.mock;

import dev.fanout.Limited;
import dev.fanout.autoconfigure.FanOutAutoConfiguration;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.MockConsumer;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.autoconfigure.aop.AopAutoConfiguration;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.listener.BatchListenerFailedException;
import org.springframework.kafka.listener.ContainerProperties.AssignmentCommitOption;
import software.amazon.awssdk.services.sqs.SqsClient;
import software.amazon.awssdk.services.sqs.model.BatchResultErrorEntry;
import software.amazon.awssdk.services.sqs.model.SendMessageBatchRequest;
import software.amazon.awssdk.services.sqs.model.SendMessageBatchRequestEntry;
import software.amazon.awssdk.services.sqs.model.SendMessageBatchResponse;

/** The recipes for sending to a queue and listening to one. */
@Timeout(120)
class QueueRecipesExamplesTests {

    private final ApplicationContextRunner runner = new ApplicationContextRunner()
            .withConfiguration(AutoConfigurations.of(AopAutoConfiguration.class, FanOutAutoConfiguration.class));

    @Test
    void aBatchEndsAtTenMessagesOrAtAMebibyte() {
        List<Integer> batches = new CopyOnWriteArrayList<>();
        SqsClient sqs = mock(SqsClient.class, CALLS_REAL_METHODS);
        doAnswer(call -> {
                    List<SendMessageBatchRequestEntry> entries =
                            call.<SendMessageBatchRequest>getArgument(0).entries();
                    batches.add(entries.size());
                    return SendMessageBatchResponse.builder()
                            .failed(BatchResultErrorEntry.builder()
                                    .id(entries.get(0).id())
                                    .build())
                            .build();
                })
                .when(sqs)
                .sendMessageBatch(any(SendMessageBatchRequest.class));
        // Each of the first five has 400,000 bytes, but half as many characters.
        List<SendMessageBatchRequestEntry> messages = IntStream.range(0, 16)
                .mapToObj(n -> SendMessageBatchRequestEntry.builder()
                        .id("m" + n)
                        .messageBody("é".repeat(n < 5 ? 200_000 : 1))
                        .build())
                .toList();

        runner.withBean(Sender.class, () -> new Sender(sqs)).run(context -> {
            Sender sender = context.getBean(Sender.class);
            assertThat(sender.send("orders", messages))
                    .map(BatchResultErrorEntry::id)
                    .containsExactly("m0", "m2", "m4", "m14");
        });

        assertThat(batches).containsExactlyInAnyOrder(2, 2, 10, 2);
    }

    static class Sender {
        private final SqsClient sqs;

        Sender(SqsClient sqs) {
            this.sqs = sqs;
        }

        @Limited(
                value = 8,
                batchSize = 10,
                weight = "#item.messageBody().getBytes('UTF-8').length",
                batchWeight = 1 << 20)
        public List<BatchResultErrorEntry> send(String url, List<SendMessageBatchRequestEntry> messages) {
            return sqs.sendMessageBatch(batch -> batch.queueUrl(url).entries(messages))
                    .failed();
        }
    }

    @Test
    void kafkaCommitsOnlyRecordsThatWereBooked() {
        List<String> booked = new CopyOnWriteArrayList<>();
        CompletableFuture<Void> failed = new CompletableFuture<>();
        // The failure comes first in time, while a2 still waits behind a1.
        Consumer<String> book = posting -> {
            if (posting.equals("b1")) {
                failed.complete(null);
                throw new IllegalStateException("No such account");
            }
            failed.join();
            booked.add(posting);
        };
        TopicPartition partition = new TopicPartition("postings", 0);
        CompletableFuture<Long> committed = new CompletableFuture<>();
        MockConsumer<String, String> consumer = new MockConsumer<>("earliest") {
            @Override
            public synchronized void commitSync(Map<TopicPartition, OffsetAndMetadata> offsets, Duration timeout) {
                committed.complete(offsets.get(partition).offset());
            }
        };
        consumer.updateBeginningOffsets(Map.of(partition, 0L));
        consumer.schedulePollTask(() -> {
            consumer.rebalance(List.of(partition));
            long offset = 0;
            for (String posting : List.of("a1", "a2", "b1", "b2")) {
                consumer.addRecord(new ConsumerRecord<>("postings", 0, offset++, posting.substring(0, 1), posting));
            }
        });
        ConcurrentKafkaListenerContainerFactory<String, String> containers =
                new ConcurrentKafkaListenerContainerFactory<>();
        containers.setConsumerFactory(new DefaultKafkaConsumerFactory<>(Map.of()) {
            @Override
            protected MockConsumer<String, String> createRawConsumer(Map<String, Object> properties) {
                return consumer;
            }
        });
        containers.getContainerProperties().setGroupId("ledger");
        containers.getContainerProperties().setAssignmentCommitOption(AssignmentCommitOption.NEVER);

        runner.withUserConfiguration(Listening.class)
                .withBean(
                        "kafkaListenerContainerFactory",
                        ConcurrentKafkaListenerContainerFactory.class,
                        () -> containers)
                .withBean(Bookkeeper.class, () -> new Bookkeeper(book))
                .run(context -> assertThat(committed)
                        .succeedsWithin(Duration.ofMinutes(1))
                        .isEqualTo(2L));

        assertThat(booked).containsExactly("a1", "a2");
    }

    @EnableKafka
    static class Listening {}

    static class Bookkeeper {
        private final Consumer<String> book;

        Bookkeeper(Consumer<String> book) {
            this.book = book;
        }

        @KafkaListener(topics = "postings", batch = "true")
        @Limited(value = 16, key = "#item.key()")
        public void onBatch(List<ConsumerRecord<String, String>> postings) {
            for (ConsumerRecord<String, String> posting : postings) {
                try {
                    book.accept(posting.value());
                } catch (RuntimeException e) {
                    throw new BatchListenerFailedException("Not booked", e, posting);
                }
            }
        }
    }
}
