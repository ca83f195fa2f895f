package io.rds4j.core.info;

import static io.rds4j.core.info.Bean.SERVER;
import static io.rds4j.core.testing.Rig.bind;
import static io.rds4j.core.testing.Rig.tcp;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.rds4j.RdsNode;
import io.rds4j.RdsSocket;
import io.rds4j.core.testing.Await;
import io.rds4j.core.testing.Rig;
import io.rds4j.core.testing.Traffic;
import java.lang.ref.WeakReference;
import java.util.List;
import java.util.Map;
import javax.management.Attribute;
import javax.management.AttributeNotFoundException;
import javax.management.JMX;
import javax.management.MBeanAttributeInfo;
import javax.management.MBeanInfo;
import javax.management.ObjectName;
import javax.management.ReflectionException;
import javax.management.openmbean.CompositeData;
import javax.management.openmbean.OpenMBeanAttributeInfo;
import javax.management.timer.Timer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** A node's bean: its life, and the names that are kept for ever. */
class BeanTest {
    @RegisterExtension
    final Rig rig = new Rig();

    /** What a client might write for itself. */
    public interface NodeMXBean {
        String getName();

        List<String> getAddresses();
    }

    @Test
    void nodesWithOneNameHaveABeanEachUntilTheyClose() throws Exception {
        String name = "twin \"a\",b=*?:\\";
        RdsNode first = rig.build(tcp().name(name));
        RdsNode second = rig.build(tcp().name(name));
        Await.until("both are in JMX", () -> Bean.named(name).size() == 2);

        first.close();
        assertThat(Bean.named(name)).hasSize(1);
        NodeMXBean left = JMX.newMXBeanProxy(SERVER, Bean.of(second).name(), NodeMXBean.class);
        assertThat(left.getName()).isEqualTo(name);
        assertThat(left.getAddresses()).containsExactly(second.address().toString());

        second.close();
        assertThat(Bean.named(name)).isEmpty();
    }

    @Test
    void onceJmxHasStartedANodeIsThereAtOnceAndSkipsAnIdThatIsTaken() throws Exception {
        long id = Long.parseLong(
                Bean.of(rig.build(tcp().name("loaded twice"))).name().getKeyProperty("id"));
        String prefix = "io.rds4j:type=Node,name=\"loaded twice\",id=";
        ObjectName taken = new ObjectName(prefix + (id + 1));
        SERVER.registerMBean(new Timer(), taken);
        rig.own(() -> SERVER.unregisterMBean(taken));

        rig.build(tcp().name("loaded twice"));

        assertThat(Bean.named("loaded twice")).hasSize(3).contains(new ObjectName(prefix + (id + 2)));
    }

    @Test
    void nothingKeepsAClosedNodeOrTheThreadThatStartedJmx() throws Exception {
        WeakReference<RdsNode> closed = openAndClose();
        Await.until("the node is collected", () -> {
            System.gc();
            return closed.get() == null;
        });
        Await.until(
                "the thread ends",
                () -> Thread.getAllStackTraces().keySet().stream()
                        .noneMatch(thread -> thread.getName().equals("rds4j-jmx")));
    }

    private static WeakReference<RdsNode> openAndClose() throws Exception {
        try (RdsNode node = tcp().build()) {
            Bean.of(node).get("Counters");
            return new WeakReference<>(node);
        }
    }

    @Test
    void itHasOpenTypesAndChangesNothing() throws Exception {
        Bean bean = Bean.of(rig.open(tcp()));
        MBeanInfo info = SERVER.getMBeanInfo(bean.name());

        assertThat(info.getOperations()).isEmpty();
        assertThat(info.getAttributes())
                .noneMatch(MBeanAttributeInfo::isWritable)
                .extracting(MBeanAttributeInfo::getName)
                .containsExactly(
                        "Name",
                        "Addresses",
                        "Counters",
                        "SendMemory",
                        "ReceiveMemory",
                        "Sockets",
                        "Connections",
                        "TcpConnections",
                        "IbConnections",
                        "SendQueue",
                        "RetransmitQueue",
                        "ReceiveQueue");
        for (MBeanAttributeInfo attribute : info.getAttributes()) {
            assertThat(((OpenMBeanAttributeInfo) attribute).getOpenType().isValue(bean.get(attribute.getName())))
                    .as(attribute.getName())
                    .isTrue();
        }
        assertThat(SERVER.getAttributes(bean.name(), new String[] {"Name", "Nonesuch"}))
                .hasSize(1);
        assertThatThrownBy(() -> SERVER.setAttribute(bean.name(), new Attribute("Name", "other")))
                .isInstanceOf(AttributeNotFoundException.class);
        assertThatThrownBy(() -> SERVER.invoke(bean.name(), "close", null, null))
                .isInstanceOf(ReflectionException.class);
    }

    @Test
    void countersHaveTheKernelsNamesWhereItHasThem() throws Exception {
        RdsNode node = rig.open(tcp());
        RdsSocket socket = bind(node, 4000);
        for (int port : new int[] {4000, 4000, 4000, 4000, 4001, 4001, 0}) {
            socket.send(Traffic.random(port == 0 ? 0 : 10, 1), node.address().port(port));
        }
        CompositeData counters = (CompositeData) Bean.of(node).get("Counters");

        Map.of(
                        "send_queued",
                        7L,
                        "copy_from_user",
                        60L,
                        "recv_queued",
                        5L,
                        "bytes_received",
                        40L,
                        "recv_drop_no_sock",
                        2L,
                        "recv_ping",
                        1L)
                .forEach(
                        (name, value) -> assertThat(counters.get(name)).as(name).isEqualTo(value));
        assertThat(counters.getCompositeType().keySet())
                .contains(
                        "conn_reset",
                        "recv_drop_old_seq",
                        "retransmissions",
                        "connects",
                        "failed_attempts",
                        "protocol_errors",
                        "peer_restarts",
                        "congestions",
                        "send_refused",
                        "send_cancelled",
                        "send_expired",
                        "send_unknown",
                        "send_operation_failed",
                        "rdma_succeeded",
                        "rdma_failed",
                        "rdma_bytes",
                        "region_bytes_read",
                        "region_bytes_written",
                        "dropped_unread",
                        "dropped_truncated",
                        "dropped_pongs",
                        "dropped_events",
                        "dropped_packets_truncated",
                        "dropped_packets_corrupt",
                        "dropped_packets_unsupported",
                        "dropped_packets_other");
    }
}
