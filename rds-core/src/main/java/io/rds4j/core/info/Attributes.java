package io.rds4j.core.info;

import io.rds4j.Counter;
import io.rds4j.NodeAddress;
import io.rds4j.RdsNode;
import io.rds4j.RdsStatistics;
import io.rds4j.core.info.NodeView.ConnectionTables;
import io.rds4j.core.info.NodeView.SocketTables;
import io.rds4j.spi.CounterNames;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Stream;
import javax.management.AttributeNotFoundException;
import javax.management.ImmutableDescriptor;
import javax.management.MBeanException;
import javax.management.MBeanInfo;
import javax.management.openmbean.OpenDataException;
import javax.management.openmbean.OpenMBeanAttributeInfo;
import javax.management.openmbean.OpenMBeanAttributeInfoSupport;
import javax.management.openmbean.OpenMBeanInfoSupport;

/** The attributes of every node's bean. Their names must never change. */
final class Attributes {
    private record Entry(OpenMBeanAttributeInfo info, OpenForm form, Function<NodeView, Object> reader) {}

    private static final Function<NodeView, RdsNode> NODE = NodeView::node;
    private static final Function<NodeView, SocketTables> SOCKETS = NodeView::sockets;

    final MBeanInfo info;

    private final Map<String, Entry> entries = new LinkedHashMap<>();

    Attributes() throws OpenDataException {
        OpenForm queue = OpenForm.of(Rows.Queue.class);
        String[] counters = Stream.of(Counter.values()).map(CounterNames::of).toArray(String[]::new);
        OpenForm streams = OpenForm.listOf(Rows.TcpConnection.class);
        OpenForm queuePairs = OpenForm.listOf(Rows.IbConnection.class);
        OpenForm lanes = OpenForm.listOf(Rows.Connection.class);
        add("Name", "The name that peers know it by", OpenForm.STRING, NODE.andThen(RdsNode::name));
        add("Addresses", "Its local addresses", OpenForm.listOf(String.class), Attributes::addresses);
        add("Counters", "Counts since it was built", OpenForm.namedLongs("Counters", counters), Attributes::counts);
        addBytes("SendMemory", "Off-heap bytes that hold unacknowledged datagrams", RdsStatistics::sendMemory);
        addBytes("ReceiveMemory", "Off-heap bytes that hold unread datagrams", RdsStatistics::receiveMemory);
        add("Sockets", "Bound ports", OpenForm.listOf(Rows.Socket.class), SOCKETS.andThen(SocketTables::sockets));
        addTable("Connections", "One for each peer, type of service and path", lanes, ConnectionTables::connections);
        addTable("TcpConnections", "Working TCP streams", streams, ConnectionTables::tcpConnections);
        addTable("IbConnections", "Working queue pairs", queuePairs, ConnectionTables::ibConnections);
        addTable("SendQueue", "Datagrams that wait to be transmitted", queue, ConnectionTables::sendQueue);
        addTable("RetransmitQueue", "Datagrams that were sent and not acked", queue, ConnectionTables::retransmitQueue);
        add("ReceiveQueue", "Datagrams that are not yet read", queue, SOCKETS.andThen(SocketTables::receiveQueue));
        info = new OpenMBeanInfoSupport(
                "io.rds4j.RdsNode",
                "An rds4j node",
                entries.values().stream().map(Entry::info).toArray(OpenMBeanAttributeInfo[]::new),
                null,
                null,
                null,
                new ImmutableDescriptor("immutableInfo=true", "mxbean=true"));
    }

    Object read(NodeView view, String name) throws AttributeNotFoundException, MBeanException {
        Entry entry = entries.get(name);
        if (entry == null) {
            throw new AttributeNotFoundException("a node has no attribute " + name);
        }
        try {
            return entry.form.conversion().apply(entry.reader.apply(view));
        } catch (OpenDataException | ReflectiveOperationException failure) {
            throw new MBeanException(failure, "cannot read " + name);
        }
    }

    private void add(String name, String description, OpenForm form, Function<NodeView, Object> reader) {
        OpenMBeanAttributeInfo about =
                new OpenMBeanAttributeInfoSupport(name, description, form.type(), true, false, false);
        entries.put(name, new Entry(about, form, reader));
    }

    private void addBytes(String name, String description, Function<RdsStatistics, Object> reader) {
        add(name, description, OpenForm.LONG, view -> reader.apply(view.node().statistics()));
    }

    private void addTable(String name, String description, OpenForm form, Function<ConnectionTables, Object> reader) {
        add(name, description, form, reader.compose(NodeView::connections));
    }

    private static Object addresses(NodeView view) {
        return view.node().addresses().stream().map(NodeAddress::toString).toList();
    }

    private static Object counts(NodeView view) {
        RdsStatistics statistics = view.node().statistics();
        return Stream.of(Counter.values()).map(statistics::get).toList();
    }
}
