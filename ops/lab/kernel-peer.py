#!/usr/bin/python3
"""A peer on the kernel's own AF_RDS sockets. Run it inside a lab guest."""

import argparse
import itertools
import socket
import sys
from collections.abc import Iterator

Address = tuple[str, int]

SOL_RDS = 276
SO_RDS_TRANSPORT = 8
SO_SNDBUFFORCE = 32
SO_RCVBUFFORCE = 33
TRANSPORTS = {"ib": 0, "tcp": 2}
BUFFER_BYTES = 4 << 20


def address(text: str) -> Address:
    host, port = text.rsplit(":", 1)
    return host, int(port)


def sizes(text: str) -> list[int]:
    return [int(size) for size in text.split(",")]


def datagrams(count: int, lengths: list[int]) -> Iterator[bytes]:
    """Each is filled with its number and a counter, so that a misplaced fragment shows."""
    # Made once, since a guest takes a second to format a megabyte.
    counters = b"".join(b"#:%d " % word for word in range(max(lengths) // 4 + 1))
    for number, length in zip(range(count), itertools.cycle(lengths)):
        yield counters[:length].replace(b"#", b"%d" % number)[:length]


def ping(sock: socket.socket, host: str) -> None:
    sock.sendto(b"", (host, 0))
    data, source = sock.recvfrom(1)
    if data or source != (host, 0):
        sys.exit(f"expected a pong from {host}, got {data!r} from {source}")


def exchange(sock: socket.socket, to: Address, expected: Iterator[bytes]) -> None:
    for number, datagram in enumerate(expected):
        sock.sendto(datagram, to)
        data, source = sock.recvfrom(BUFFER_BYTES)
        if data != datagram or source != to:
            sys.exit(f"echo {number} is wrong: {len(data)} bytes from {source}")


def echo(sock: socket.socket, to: Address) -> None:
    """Runs until it is stopped, since closing would cancel an echo on its way."""
    while True:
        data, source = sock.recvfrom(BUFFER_BYTES)
        if source != to:
            sys.exit(f"expected a datagram from {to}, got one from {source}")
        sock.sendto(data, to)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("role", choices=["ping", "exchange", "echo"])
    parser.add_argument("--bind", type=address, required=True)
    parser.add_argument("--to", type=address, required=True)
    parser.add_argument("--transport", choices=TRANSPORTS, default="tcp")
    parser.add_argument("--count", type=int, default=1)
    parser.add_argument("--sizes", type=sizes, default=[64], help="used in turn")
    args = parser.parse_args()

    with socket.socket(socket.AF_RDS, socket.SOCK_SEQPACKET) as sock:
        sock.setsockopt(SOL_RDS, SO_RDS_TRANSPORT, TRANSPORTS[args.transport])
        sock.setsockopt(socket.SOL_SOCKET, SO_SNDBUFFORCE, BUFFER_BYTES)
        sock.setsockopt(socket.SOL_SOCKET, SO_RCVBUFFORCE, BUFFER_BYTES)
        sock.bind(args.bind)
        if args.role == "ping":
            for _ in range(args.count):
                ping(sock, args.to[0])
            print(f"{args.count} pongs")
        elif args.role == "echo":
            print("ready", flush=True)
            echo(sock, args.to)
        else:
            exchange(sock, args.to, datagrams(args.count, args.sizes))
            print(f"{args.count} echoes exact")


if __name__ == "__main__":
    main()
