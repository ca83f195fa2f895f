package io.rds4j.cli.info;

import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** The tables of {@code rds-info}, in its order and with its widths, and the attribute that fills each. */
enum Table {
    IB("RDS IB Connections", "IbConnections"),
    TCP("TCP Connections", "TcpConnections"),
    COUNTERS("Counters", "Counters"),
    SOCKETS("RDS Sockets", "Sockets"),
    CONNECTIONS("RDS Connections", "Connections"),
    RECEIVE_QUEUE("Receive Message Queue", "ReceiveQueue"),
    SEND_QUEUE("Send Message Queue", "SendQueue"),
    RETRANSMIT_QUEUE("Retransmit Message Queue", "RetransmitQueue");

    /** Shown where there is no value, or no equivalent of the kernel's field. */
    static final String NONE = "-";

    private static final Column LOCAL = Column.of("LocalAddr", 15, "localAddress");
    private static final Column LOCAL_PORT = Column.of("LPort", 5, "localPort");
    private static final Column REMOTE = Column.of("RemoteAddr", 15, "remoteAddress");
    private static final Column REMOTE_PORT = Column.of("RPort", 5, "remotePort");
    private static final Column TOS = Column.of("Tos", 4, "typeOfService");

    final String title;
    final String attribute;

    record Column(String heading, int width, Function<Map<?, ?>, String> cell) {
        static Column of(String heading, int width, String item) {
            return new Column(heading, width, row -> text(row, item, NONE));
        }

        static Column absent(String heading, int width) {
            return new Column(heading, width, row -> NONE);
        }
    }

    Table(String title, String attribute) {
        this.title = title;
        this.attribute = attribute;
    }

    List<Column> columns() {
        return switch (this) {
            case IB ->
                List.of(
                        LOCAL,
                        REMOTE,
                        TOS,
                        Column.absent("SL", 3),
                        Column.of("LocalDev", 32, "device"),
                        Column.absent("RemoteDev", 32));
            case TCP ->
                List.of(
                        LOCAL,
                        LOCAL_PORT,
                        REMOTE,
                        REMOTE_PORT,
                        Column.of("HdrRemain", 10, "headerRemaining"),
                        Column.of("DataRemain", 10, "dataRemaining"),
                        Column.absent("SentNxt", 10),
                        Column.absent("ExpectUna", 10),
                        Column.absent("SeenUna", 10));
            case COUNTERS -> List.of(Column.of("CounterName", 25, "name"), Column.of("Value", 16, "value"));
            case SOCKETS ->
                List.of(
                        Column.of("BoundAddr", 15, "localAddress"),
                        Column.of("BPort", 5, "localPort"),
                        new Column("ConnAddr", 15, row -> text(row, "remoteAddress", "0.0.0.0")),
                        new Column("CPort", 5, row -> text(row, "remotePort", "0")),
                        Column.of("SndBuf", 10, "sendLimit"),
                        Column.of("RcvBuf", 10, "receiveLimit"),
                        Column.absent("Inode", 8));
            case CONNECTIONS ->
                List.of(
                        LOCAL,
                        REMOTE,
                        TOS,
                        Column.of("NextTX", 16, "nextSendSequence"),
                        Column.of("NextRX", 16, "nextReceiveSequence"),
                        new Column("Flgs", 4, Table::flags));
            case RECEIVE_QUEUE, SEND_QUEUE, RETRANSMIT_QUEUE ->
                List.of(
                        LOCAL,
                        LOCAL_PORT,
                        REMOTE,
                        REMOTE_PORT,
                        TOS,
                        Column.of("Seq", 16, "sequence"),
                        Column.of("Bytes", 10, "bytes"));
        };
    }

    /** Returns what {@code -v} adds to the end of a row. */
    String details(Map<?, ?> row) {
        if (this != IB) {
            return "";
        }
        return "  send_wr=" + text(row, "sendDepth", NONE) + ", recv_wr=" + text(row, "receiveDepth", NONE)
                + ", send_sge=-, rdma_mr_max=" + text(row, "maxRegions", NONE) + ", rdma_mr_size=-, cache_allocs=-";
    }

    /** The fourth character is for the kernel's error flag, which has no equivalent. */
    private static String flags(Map<?, ?> row) {
        return flag(row, "sending", "s") + flag(row, "connecting", "c") + flag(row, "connected", "C") + NONE;
    }

    private static String flag(Map<?, ?> row, String item, String letter) {
        return row.get(item) instanceof Boolean set && set ? letter : NONE;
    }

    private static String text(Map<?, ?> row, String item, String absent) {
        Object value = row.get(item);
        return value == null ? absent : value instanceof Long number ? Long.toUnsignedString(number) : value.toString();
    }
}
