package io.rds4j;

/** The error that a Linux RDS socket would give for the same cause. */
public enum Errno {
    /** A wait was interrupted. */
    EINTR(4),
    /** The socket, selector or node is closed. */
    EBADF(9),
    /** Memory could not be allocated or locked. */
    ENOMEM(12),
    /** The operating system refused access. */
    EACCES(13),
    /** An atomic is not aligned. */
    EFAULT(14),
    /** There is no such device. */
    ENODEV(19),
    /** An argument is not valid. */
    EINVAL(22),
    /** A datagram is too large. */
    EMSGSIZE(90),
    /** The operation is not supported between these endpoints. */
    EOPNOTSUPP(95),
    /** The port is taken. */
    EADDRINUSE(98),
    /** The address is not one of this machine's or this node's. */
    EADDRNOTAVAIL(99),
    /** A stated limit on some resource was reached. */
    ENOBUFS(105),
    /** A send has no destination. */
    ENOTCONN(107),
    /** A deadline passed. */
    ETIMEDOUT(110);

    private final int number;

    Errno(int number) {
        this.number = number;
    }

    /** Returns the value on Linux. */
    public int number() {
        return number;
    }
}
