package dev.fanout.limits;

import static dev.fanout.limits.RedisServer.HOST;

import java.util.ArrayList;
import java.util.List;

/** The servers of one topology. The master has the keys of limit {@code a}, and has a replica unless it is alone. */
final class RedisDeployment implements AutoCloseable {

    enum Topology {
        SINGLE,
        SENTINEL,
        CLUSTER
    }

    static final String MASTER_NAME = "limits";

    final Topology topology;
    RedisServer master;
    RedisServer replica;

    /** The server that clients are pointed at: the sentinel, or a cluster's other master. */
    RedisServer entry;

    private final String product;
    private final List<RedisServer> servers = new ArrayList<>();

    RedisDeployment(String product, Topology topology) {
        this.product = product;
        this.topology = topology;
        try {
            switch (topology) {
                case SINGLE -> {
                    master = start("");
                    entry = master;
                }
                case SENTINEL -> startSentinel();
                case CLUSTER -> startCluster();
            }
        } catch (RuntimeException | Error failure) {
            close();
            throw failure;
        }
    }

    private RedisServer start(String configuration, String... options) {
        RedisServer server = new RedisServer(product, configuration, options);
        servers.add(server);
        return server;
    }

    private void startSentinel() {
        master = start("repl-diskless-sync-delay 0");
        replica = start("replicaof " + HOST + " " + master.port);
        replica.await("INFO replication", "master_link_status:up");
        entry = start("sentinel monitor " + MASTER_NAME + " " + HOST + " " + master.port + " 1", "--sentinel");
        entry.await("SENTINEL REPLICAS " + MASTER_NAME, "master-link-status\nok");
    }

    private void startCluster() {
        int bus = RedisServer.freePort();
        String node = "cluster-enabled yes\nrepl-diskless-sync-delay 0\nrepl-ping-replica-period 1\ncluster-port ";
        master = start(node + bus);
        replica = start(node + RedisServer.freePort());
        entry = start(node + RedisServer.freePort());
        master.call("CLUSTER ADDSLOTSRANGE 8192 16383");
        entry.call("CLUSTER ADDSLOTSRANGE 0 8191");
        for (RedisServer other : List.of(replica, entry)) {
            other.call("CLUSTER MEET " + HOST + " " + master.port + " " + bus);
        }
        replica.await("CLUSTER REPLICATE " + master.call("CLUSTER MYID"), "OK");
        replica.await("INFO replication", "master_link_status:up");
        entry.await("CLUSTER NODES", "slave");
        servers.forEach(server -> server.await("CLUSTER INFO", "cluster_state:ok"));
    }

    /** Kills the master. Its replica is promoted on request, as the servers would take many seconds to notice. */
    void failOver() {
        master.stop();
        if (topology == Topology.SENTINEL) {
            entry.await("SENTINEL FAILOVER " + MASTER_NAME, "OK");
        } else {
            replica.await("CLUSTER FAILOVER TAKEOVER", "OK");
        }
        master = replica;
        master.await("ROLE", "master");
    }

    @Override
    public void close() {
        servers.forEach(RedisServer::close);
    }
}
