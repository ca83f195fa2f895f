package io.rds4j;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A bound RDS port. It sends datagrams to any port on any node and receives from all of them. Datagrams from one socket
 * to one destination arrive once, whole and in order.
 *
 * <p><b>Threads.</b> Any number of threads, virtual ones too, may use a socket at once.
 *
 * <p><b>Buffers.</b> Heap and direct buffers both work. A send copies the remaining bytes and moves the position to the
 * limit, so the buffer is free again at once. A receive writes at the position and advances it.
 *
 * <p><b>Waiting.</b> A send waits while its destination is congested or too much is unacknowledged. That goes for a peer
 * that is down too, so a thread that serves many peers should use {@link #sendAsync}. A send that has room does not wait
 * for the peer to be up, and its return does not prove delivery: see {@link #drain} and {@link #sendWithReceipt}. Each
 * wait can end in {@link RdsTimeoutException}, {@link RdsInterruptedException} or {@link RdsClosedException}. Nothing
 * was sent or taken then, and an interrupt or a timeout leaves the socket and its connections as they were.
 *
 * <p><b>Bad sends.</b> Every send throws {@link DatagramTooLargeException} above {@link #MAX_DATAGRAM_BYTES}, and {@link
 * InvalidAddressException} for a wildcard, broadcast or multicast destination. Between IPv4 and IPv6 it throws {@link
 * RdsException} with {@link Errno#EOPNOTSUPP}.
 *
 * <p><b>Short buffers.</b> Every datagram fits in {@link #MAX_RECEIVE_BYTES}. One that does not fit the buffer of a receive
 * stays in the queue, with one exception, so that a loop with a buffer of {@link #MAX_DATAGRAM_BYTES} is not stuck: if a
 * thread that offered at least that much asks again with no more room, the datagram is discarded, logged and counted as
 * {@link Counter#DROPPED_TRUNCATED}. That call throws too.
 */
public interface RdsSocket extends AutoCloseable {
    /** The largest payload that a socket sends: 1 MiB. */
    int MAX_DATAGRAM_BYTES = 1 << 20;

    /** The largest payload that a socket receives. Oracle's kernel sends 1 MiB and a page, which has up to 64 KiB. */
    int MAX_RECEIVE_BYTES = MAX_DATAGRAM_BYTES + (64 << 10);

    /** What each datagram is charged against the limits on top of its payload. */
    int DATAGRAM_OVERHEAD_BYTES = 64;

    /** The most receipts and RDMA outcomes that a socket may have coming or not yet taken. */
    int MAX_OPEN_RECEIPTS = 1 << 20;

    /** The most buffers in one RDMA read or write. */
    int MAX_RDMA_BUFFERS = 1024;

    /** The most RDMA operations that a socket has pending for one destination. More wait for room, as sends do. */
    int MAX_PENDING_OPERATIONS = 1024;

    /** The most regions that the sockets of one local address may have together. */
    int MAX_REGIONS = 1 << 19;

    /** The most paths between two nodes. */
    int MAX_PATHS = 8;

    /** Returns the address at which peers reach this socket. */
    RdsAddress localAddress();

    /** Sets the destination of sends that name none. It sends nothing, and does not filter what is received. */
    void connect(RdsAddress destination) throws RdsException;

    /** Returns the destination that {@link #connect} set. */
    Optional<RdsAddress> remoteAddress();

    /**
     * Returns the source that datagrams from a destination have. A node may be dialled by any name or address that leads to
     * it, but its datagrams come from the one that it advertises. While no node holds the destination, as before first
     * contact, the result is the destination itself. It changes when another node takes the address.
     */
    RdsAddress sourceOf(RdsAddress destination);

    /** Queues a datagram, waiting up to the send timeout for room. */
    void send(ByteBuffer payload, RdsAddress destination) throws RdsException;

    /** Queues a datagram, waiting up to the send timeout for room. */
    default void send(byte[] payload, RdsAddress destination) throws RdsException {
        send(ByteBuffer.wrap(payload), destination);
    }

    /**
     * Queues a datagram for the {@linkplain #connect default destination}, waiting up to the send timeout for room.
     *
     * @throws NotConnectedException if there is none
     */
    void send(ByteBuffer payload) throws RdsException;

    /** Queues a datagram if there is room now. It never waits. */
    SendStatus trySend(ByteBuffer payload, RdsAddress destination) throws RdsException;

    /**
     * Queues a datagram, waiting up to the send timeout for room, but only while the peer is up. A peer is down from {@link
     * PeerEvent.Kind#DOWN} until it is up again. One that was never reached is down as soon as a dial to it has failed. If there is
     * room, the datagram is queued for a peer that is down too. A peer that is up and does not read still makes this wait.
     *
     * @return {@link SendStatus#QUEUED}; or {@code FULL} or {@code CONGESTED} if the peer is down and there is no room, or if it
     *     can never return
     */
    SendStatus sendWhileUp(ByteBuffer payload, RdsAddress destination) throws RdsException;

    /**
     * Queues a datagram, and returns its outcome to come. It never waits, and keeps its order with every other send. Unlike
     * {@link #trySend} it queues for a congested port too. A destination that keeps up may hold the whole {@linkplain
     * #setSendLimit send limit}, and a stalled one up to a quarter of it. {@link #setDestinationLimit} lowers both.
     *
     * <p>Beyond that bound nothing is taken from the buffer, {@link Counter#SEND_OVERFLOWED} counts it, the socket logs the first, and the future that
     * comes back has already failed, with an {@link RdsException} of {@link Errno#ENOBUFS}. A later send may find room again, so
     * a sender that must leave no gap checks for that. Otherwise the future completes as that of {@link #sendWithReceipt} does.
     *
     * @throws RdsException with {@link Errno#ENOBUFS} at {@link #MAX_OPEN_RECEIPTS}
     */
    CompletableFuture<Delivery> sendAsync(ByteBuffer payload, RdsAddress destination) throws RdsException;

    /**
     * Queues {@code count} datagrams, one per buffer from {@code offset} on, at a lower cost each than {@link #send}.
     * It waits up to the send timeout each time it runs out of room. Sizes are checked before anything is queued.
     *
     * @return the number queued. It is less than {@code count} only if a wait failed after some were queued; if none
     *     were, the failure is thrown.
     */
    int sendBatch(ByteBuffer[] payloads, int offset, int count, RdsAddress destination) throws RdsException;

    /**
     * Queues a datagram as {@link #send} does, and returns its outcome to come. The future always completes, and never
     * exceptionally. That happens on the node's event thread. If a dependent action blocks, other futures move to other threads.
     *
     * @throws RdsException with {@link Errno#ENOBUFS} at {@link #MAX_OPEN_RECEIPTS}
     */
    CompletableFuture<Delivery> sendWithReceipt(ByteBuffer payload, RdsAddress destination) throws RdsException;

    /**
     * Queues one datagram gathered from the message's buffers, with its control messages. Beside a receipt request,
     * it may have one {@code RdmaMap} or {@code RdmaDest}, or else one {@code RdmaArgs} and one atomic. The atomic begins only
     * when the transfer has succeeded.
     *
     * @return {@link SendStatus#QUEUED}, unless the message's timeout is zero and there is no room
     * @throws NotConnectedException if neither the message nor the socket has a destination
     * @throws RdsException with {@link Errno#EINVAL} for any other mix, a cookie that is not this socket's to offer, a
     *     negative offset or an unfit buffer; {@link Errno#EFAULT} for an unaligned atomic; {@link Errno#EMSGSIZE} above {@link
     *     #MAX_RDMA_BUFFERS}; {@link Errno#ENOBUFS} at {@link #MAX_OPEN_RECEIPTS}; and as {@link RdmaException} if the peer is
     *     known to have no RDMA
     */
    SendStatus sendmsg(OutgoingMessage message) throws RdsException;

    /**
     * Lends a buffer in which to write one datagram. It never waits. Until the commit the buffer counts against no limit and
     * has no place in any order, so one that is never committed holds up nobody. Close it, or its memory waits for the
     * garbage collector. A datagram of 64 KiB or more that fills most of its buffer is not copied again on its way to another
     * node. Shorter ones are, so that they can share a write.
     *
     * @param capacity the most bytes that the datagram will have
     * @throws DatagramTooLargeException above {@link #MAX_DATAGRAM_BYTES}
     * @throws IllegalArgumentException if it is negative
     */
    SendBuffer claim(int capacity) throws RdsException;

    /** Takes the oldest datagram into a new array, waiting up to the receive timeout. */
    Datagram receive() throws RdsException;

    /**
     * Takes the oldest datagram, waiting up to the receive timeout.
     *
     * @return its sender
     * @throws DatagramTooLargeException if it does not fit; see <b>Short buffers</b> above
     */
    RdsAddress receive(ByteBuffer into) throws RdsException;

    /**
     * Takes the oldest datagram if there is one now. It never waits.
     *
     * @return its sender, or null if the queue is empty
     * @throws DatagramTooLargeException if it does not fit; see <b>Short buffers</b> above
     */
    @Nullable
    RdsAddress tryReceive(ByteBuffer into) throws RdsException;

    /**
     * Waits up to the receive timeout for a datagram, then takes as many as are queued, one per buffer. It stops before
     * one that does not fit.
     *
     * @param sources gets each sender at its buffer's index; at least as long as {@code into}
     * @return the number taken, at least 1 unless there are no buffers
     * @throws DatagramTooLargeException if the first does not fit; see <b>Short buffers</b> above
     */
    int receiveBatch(ByteBuffer[] into, RdsAddress[] sources) throws RdsException;

    /**
     * Takes the queued datagrams one by one, oldest first, and lends each to a handler with no copy. It never waits. No lock is
     * held while the handler runs, so a slow one holds up no other thread. It stops early if the socket is closed meanwhile.
     * It leaves notifications to {@link #recvmsg}.
     *
     * @param limit the most to take
     * @return the number taken, which is 0 if the queue is empty
     * @throws IllegalArgumentException if the limit is negative
     * @throws IOException what the handler throws. That datagram counts as taken, and the rest stay queued.
     */
    int poll(DatagramView.Handler handler, int limit) throws IOException;

    /**
     * Runs a callback once, as soon as the socket is ready or closed, which may be now. It never waits. This is for an event
     * loop that cannot block in a {@link RdsSelector}: the callback wakes the loop, which reads until the queue is empty or
     * sends until it is refused, and then calls this again. One thread at a time should do those steps for an interest.
     * A notification makes the socket readable too, until {@link #recvmsg} takes it. {@link #shutdownInput} does not.
     *
     * <p>The callback runs on the node's event thread. If it blocks, it delays only the next one for that interest. A socket keeps one for each interest, so this
     * replaces one that has not run. From the first call on, calls on that side which never wait leave all reading of links
     * to the node's threads.
     *
     * @throws RdsClosedException if the socket is closed already; the callback then never runs
     */
    void onReady(RdsSelector.Interest interest, Runnable callback) throws RdsClosedException;

    /**
     * Takes the waiting notifications, up to 256, or if there are none the oldest datagram. Only this call takes
     * notifications. A datagram is scattered over the message's buffers. What does not fit is discarded and counted,
     * unless the message peeks.
     *
     * @return true, unless the message's timeout is zero and nothing waits
     */
    boolean recvmsg(IncomingMessage message) throws RdsException;

    /**
     * Makes a buffer's remaining bytes a region, which works over every transport of this socket's address. The buffer's
     * position does not move, and its memory stays reachable while a peer can touch it. With a device this pins the memory,
     * which takes time in proportion to its size.
     *
     * @param buffer a direct buffer, which may map a file, and may have no bytes remaining
     * @throws RdsException with {@link Errno#EINVAL} for a buffer that is on the heap or of an arena that can be
     *     closed, for no right, for a read-only buffer with a right to change it, or for a mapped file with {@link
     *     RegionOption#ATOMIC}; with {@link Errno#ENOBUFS} at {@link #MAX_REGIONS}; with {@link Errno#ENOMEM} if the device refuses
     */
    Region getRegion(ByteBuffer buffer, RegionOption... options) throws RdsException;

    /**
     * Makes a region as {@link #getRegion} does, and starts connecting to the peer that is to use it. Others who learn its
     * cookie can use it too.
     *
     * @throws RdsException as for a send to that destination, and with {@link Errno#EOPNOTSUPP} if it is known to have no RDMA
     */
    Region getRegionFor(RdsAddress destination, ByteBuffer buffer, RegionOption... options) throws RdsException;

    /**
     * Closes one of this socket's regions.
     *
     * @throws RdsException with {@link Errno#EINVAL} if it has none with that cookie
     */
    void freeRegion(RdmaCookie cookie) throws RdsException;

    /** Makes the cookies of this socket's used-up regions stop working now. See {@link RegionOption#INVALIDATE}. */
    void flushRegions();

    /** Returns a handle on a region of the node that has this address. It sends nothing. */
    RemoteBuffer remote(RdsAddress owner, RdmaCookie cookie);

    /**
     * Gives up this socket's pending datagrams to one destination. Each ends as {@link Delivery#CANCELLED}, or as {@link
     * Delivery#UNKNOWN} if its transmission had begun. RDMA operations that have not begun are cancelled too.
     * This covers what still waits for an earlier holder of the address, unless that node is up and this socket
     * also sends to that port at another of its addresses.
     *
     * @return how many datagrams there were
     */
    long cancelSentTo(RdsAddress destination) throws RdsException;

    /**
     * Waits until no datagram or RDMA operation of this socket is pending, or the timeout passes. The timeout is no error:
     * the result says how many are left. A later close does not report again the failures that it shows.
     */
    SendSummary drain(Duration timeout) throws RdsException;

    /** Returns what has become of this socket's datagrams so far. It works after close too. */
    SendSummary sendSummary();

    /**
     * Puts what this socket sends on one of the paths to each peer, from 0, the default, to 7. Each path is a link of
     * its own, opened when it is first used, so bulk on one does not delay datagrams on another. Order holds within a
     * path. A kernel gets all paths on one link.
     *
     * @throws IllegalArgumentException if there is no such path
     * @throws IllegalStateException if the socket has begun to send to another node
     */
    void setPath(int path);

    /**
     * Sets the type of service of what this socket sends, from 0, the default, to 255. Each value has its own links,
     * whose packets carry it as their traffic class. Towards a kernel over TCP every value is 0.
     *
     * @throws IllegalArgumentException if it is out of range
     * @throws IllegalStateException if the socket has begun to send to another node
     */
    void setTypeOfService(int typeOfService);

    /** Sets how long later sends wait for room. Null, the default, is no limit. */
    void setSendTimeout(@Nullable Duration timeout);

    /** Sets how long later receives wait for a datagram. Null, the default, is no limit. */
    void setReceiveTimeout(@Nullable Duration timeout);

    /**
     * Sets the limit on unacknowledged bytes: by default 8 MiB, or a quarter of the JVM's direct memory or heap if
     * that is less. One destination may hold a quarter of it, and more, up to all, if its round trip needs that.
     * Destinations that are stalled, since their peer does not answer or their port is not read, share half of it: each may hold
     * as much as is still free there. A destination that holds nothing admits one datagram of any legal size.
     *
     * @throws IllegalArgumentException if it is not positive
     */
    void setSendLimit(int bytes);

    /** Returns the limit on unacknowledged bytes. */
    int sendLimit();

    /**
     * Sets the most that any one destination may hold unacknowledged, in place of a window that follows its round trip. Its
     * share of the {@linkplain #setSendLimit send limit} still applies. A destination that holds nothing still admits one datagram
     * of any size. What is in the receiver's queue has been acknowledged, and does not count.
     *
     * @throws IllegalArgumentException if it is not positive
     */
    void setDestinationLimit(int bytes);

    /**
     * Sets the limit on unread bytes: by default 4 MiB, or an eighth of the JVM's direct memory or heap if that is
     * less. Above it the port is congested and senders wait, until less
     * than half is left. The queue passes the limit by at most one datagram and 4 KiB for each link that sends to it. From a
     * kernel or a node that gives no credit, all that is already on its way is still queued.
     *
     * <p>Until this is called the limit rises, up to 16 MiB, if a long path needs that and the reader keeps up.
     *
     * @throws IllegalArgumentException if it is not positive
     */
    void setReceiveLimit(int bytes);

    /** Returns the limit on unread bytes. */
    int receiveLimit();

    /**
     * Sets whether a destination that refuses a send as {@linkplain SendStatus#CONGESTED congested} is followed, so
     * that one {@link ControlMessage.CongestionUpdate} comes when it clears. Off by default.
     */
    void setCongestionMonitor(boolean on);

    /**
     * Sets whether a {@link ControlMessage.PortGone} comes when datagrams end as {@link Delivery#NO_SUCH_PORT} or {@link
     * Delivery#EXPIRED}. They need no receipts, and one notification stands for all to that destination until it is taken. It
     * is no watch on the port: nothing comes unless something was sent. A kernel never says that a port is unbound. Off by default.
     */
    void setPortMonitor(boolean on);

    /** Sets whether datagrams that arrive from now on get a {@link ControlMessage.Timestamp}. Off by default. */
    void setTimestamps(boolean on);

    /** Sets whether datagrams that arrive from now on get a {@link ControlMessage.ReceiveLatency}. Off by default. */
    void setLatencyTracing(boolean on);

    /**
     * Stops new datagrams and keeps the queued ones, whose senders have been told that they were delivered. To stop a
     * service without losing any, call it, read the queue empty, and close the <em>node</em>. What peers still have to send
     * then waits for the node's return. Closing the socket first would have it refused.
     *
     * <p>The port becomes congested and stays so, which makes senders wait. This call blocks while datagrams that were
     * already on their way come in: until none has for 200 ms, or for the grace if that is less. Any that comes later is
     * refused as {@link Delivery#NO_SUCH_PORT}. From then on, when the queue is empty, {@link #tryReceive} gives null, and
     * {@code receive} and {@link #receiveBatch} throw {@link RdsClosedException}, which ends threads that read in a loop.
     * Sending, regions, selectors and {@link #recvmsg} work as before. Calling it again does nothing.
     *
     * @throws RdsInterruptedException if the wait is interrupted; the input is shut down all the same
     */
    void shutdownInput(Duration grace) throws RdsException;

    /** Returns false once a close has begun. */
    boolean isOpen();

    /**
     * Stops receiving, discards what is unread with a warning, and fails every wait. Then it waits up to {@code linger} for
     * pending datagrams and operations and gives up the rest, as {@link #cancelSentTo} does. An interrupt ends that wait
     * early. The port is free and its regions are closed when it returns.
     *
     * @return the number of pending datagrams and operations that it gave up or that failed while it waited, plus the
     *     earlier failures that no receipt, {@link #drain} or {@link #cancelSentTo} has reported; 0 if the socket was already
     *     closed. An operation that had begun runs on until {@link SendSummary#pendingOperations} says otherwise.
     */
    long close(Duration linger);

    /**
     * Closes without waiting and without giving up anything. From now on sends fail, waits end, and new datagrams are refused as
     * {@link Delivery#NO_SUCH_PORT}. What is pending goes on to its outcome, and what is unread can still be taken, as after {@link
     * #shutdownInput}. When neither is left, the port is freed and its regions are closed, and a warning is logged as by {@link
     * #close()}. A peer that is down can delay that for the forget time, and a destination that nobody reads can delay it for
     * ever. Another {@code close}, of the socket or the node, gives up the rest, so keep the node open until the future is done.
     * Calls other than receives and closes throw {@link RdsClosedException}.
     *
     * @return the summary, once nothing is pending; if nothing is unread, the port is free by then. It completes as the future of
     *     {@link #sendWithReceipt} does.
     */
    CompletableFuture<SendSummary> closeAsync();

    /** Closes with the {@linkplain RdsNode.Builder#linger node's linger}, and logs a warning if the count is not 0. */
    @Override
    void close();
}
