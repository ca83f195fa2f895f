package io.rds4j.core.info;

import io.rds4j.Counter;
import io.rds4j.NodeAddress;
import io.rds4j.RdsStatistics;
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

    final MBeanInfo info;

    private final Map<String, Entry> entries = new LinkedHashMap<>();

    Attributes() throws OpenDataException {
        OpenForm queue = OpenForm.of(Rows.Queue.class);
        String[] counters = Stream.of(Counter.values()).map(CounterNames::of).toArray(String[]::new);
        add(
                "Name",
                "The name that peers know it by",
                OpenForm.STRING,
                view -> view.node().name());
        add(
                "Addresses",
                "Its local addresses",
                OpenForm.listOf(String.class),
                view -> view.node().addresses().stream()
                        .map(NodeAddress::toString)
                        .toList());
        add("Counters", "Counts since it was built", OpenForm.namedLongs("Counters", counters), Attributes::counts);
        add(
                "SendMemory",
                "Off-heap bytes that hold unacknowledged datagrams",
                OpenForm.LONG,
                view -> view.node().statistics().sendMemory());
        add(
                "ReceiveMemory",
                "Off-heap bytes that hold unread datagrams",
                OpenForm.LONG,
                view -> view.node().statistics().receiveMemory());
        add(
                "Sockets",
                "Bound ports",
                OpenForm.listOf(Rows.Socket.class),
                view -> view.sockets().sockets());
        add(
                "Connections",
                "One for each peer, type of service and path",
                OpenForm.listOf(Rows.Connection.class),
                view -> view.connections().connections());
        add(
                "TcpConnections",
                "Working TCP streams",
                OpenForm.listOf(Rows.TcpConnection.class),
                view -> view.connections().tcpConnections());
        add(
                "IbConnections",
                "Working queue pairs",
                OpenForm.listOf(Rows.IbConnection.class),
                view -> view.connections().ibConnections());
        add(
                "SendQueue",
                "Datagrams that wait to be transmitted",
                queue,
                view -> view.connections().sendQueue());
        add(
                "RetransmitQueue",
                "Datagrams that were transmitted and are not yet acknowledged",
                queue,
                view -> view.connections().retransmitQueue());
        add(
                "ReceiveQueue",
                "Datagrams that are not yet read",
                queue,
                view -> view.sockets().receiveQueue());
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

    private static Object counts(NodeView view) {
        RdsStatistics statistics = view.node().statistics();
        return Stream.of(Counter.values()).map(statistics::get).toList();
    }
}
