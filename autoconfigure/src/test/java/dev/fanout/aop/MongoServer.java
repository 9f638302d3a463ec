package dev.fanout.aop;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import org.opentest4j.TestAbortedException;

/** A real {@code mongod} from the PATH, on a free port of 127.0.0.1. */
final class MongoServer implements AutoCloseable {

    /** Waits for the server at its first command. */
    final MongoClient client;

    private final Process process;

    /** Skips the test where MongoDB is not installed, unless {@code fanout.test.require-tools} is set. */
    MongoServer(Path data) throws IOException {
        int port;
        try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}))) {
            port = free.getLocalPort();
        }
        try {
            process = new ProcessBuilder(
                            "mongod", "--bind_ip=127.0.0.1", "--port=" + port, "--dbpath=" + data, "--nounixsocket")
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                    .start();
        } catch (IOException notInstalled) {
            if (Boolean.getBoolean("fanout.test.require-tools")) {
                throw notInstalled;
            }
            throw new TestAbortedException("mongod is not on the PATH", notInstalled);
        }
        client = MongoClients.create("mongodb://127.0.0.1:" + port + "/?serverSelectionTimeoutMS=90000");
    }

    @Override
    public void close() {
        client.close();
        process.destroyForcibly().onExit().join();
    }
}
