// RDMA on the kernel's own sockets, with the lab's RegionPartner. Run it inside a guest.
// Usage: kernel-rdma LOCAL_IP PARTNER_IP SIZE...
#include <arpa/inet.h>
#include <errno.h>
#include <linux/rds.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum { OUR_PORT = 5001, PARTNER_PORT = 4000, TIMEOUT_SECONDS = 120, TEXT_BYTES = 64, PAGE_BYTES = 4096 };

// The seeds of the four transfers, as the partner has them.
enum { WE_READ = 1, WE_WRITE, THEY_READ, THEY_WRITE };

union control {
    struct cmsghdr header;
    char bytes[256];
};

static int fd;
static struct sockaddr_in partner;
static rds_rdma_cookie_t cookie_heard;

static void require(int holds, const char *what) {
    if (!holds) {
        fprintf(stderr, "kernel-rdma: %s (errno %d)\n", what, errno);
        exit(1);
    }
}

static uint8_t pattern(size_t at, int seed) {
    return (uint8_t)(at * 31 + (at >> 8) + seed);
}

static void fill(uint8_t *bytes, size_t size, int seed) {
    for (size_t at = 0; at < size; at++)
        bytes[at] = pattern(at, seed);
}

static void check(const uint8_t *bytes, size_t size, int seed) {
    size_t first = size, last = 0;
    for (size_t at = 0; at < size; at++) {
        if (bytes[at] != pattern(at, seed)) {
            first = first < at ? first : at;
            last = at;
        }
    }
    if (first < size) {
        fprintf(stderr, "kernel-rdma: transfer %d of %zu bytes is wrong from %zu to %zu, where %d should be %d\n", seed,
                size, first, last, bytes[first], pattern(first, seed));
        exit(1);
    }
}

static void say(const char *word, size_t size, int type, const void *body, size_t body_bytes) {
    char text[TEXT_BYTES];
    union control control = {.header = {.cmsg_len = CMSG_LEN(body_bytes), .cmsg_level = SOL_RDS, .cmsg_type = type}};
    struct iovec payload = {text, snprintf(text, sizeof text, "%s %zu", word, size)};
    struct msghdr message = {.msg_name = &partner, .msg_namelen = sizeof partner, .msg_iov = &payload, .msg_iovlen = 1};
    if (body) {
        memcpy(CMSG_DATA(&control.header), body, body_bytes);
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(body_bytes);
    }
    // A map is refused until the connection is up.
    while (sendmsg(fd, &message, 0) < 0) {
        require(errno == EAGAIN, "cannot send");
        usleep(10000);
    }
}

// Waits for a datagram with this text, and for this many successful operations, in any order.
static void expect(const char *word, int statuses) {
    while (word || statuses > 0) {
        char text[TEXT_BYTES] = {0};
        union control control;
        struct iovec payload = {text, sizeof text - 1};
        struct msghdr message = {
            .msg_iov = &payload, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof control};
        ssize_t length = recvmsg(fd, &message, 0);
        require(length >= 0, "cannot receive");
        for (struct cmsghdr *each = CMSG_FIRSTHDR(&message); each; each = CMSG_NXTHDR(&message, each)) {
            if (each->cmsg_type == RDS_CMSG_RDMA_DEST) {
                memcpy(&cookie_heard, CMSG_DATA(each), sizeof cookie_heard);
            } else if (each->cmsg_type == RDS_CMSG_RDMA_STATUS) {
                struct rds_rdma_notify status;
                memcpy(&status, CMSG_DATA(each), sizeof status);
                require(status.status == RDS_RDMA_SUCCESS, "an operation failed");
                statuses--;
            }
        }
        if (length > 0) {
            require(word && strcmp(text, word) == 0, text);
            word = NULL;
        }
    }
}

// Moves bytes in two pieces where there are enough, to or from the region that the partner last offered.
static void transfer(const char *word, uint8_t *bytes, size_t size, uint64_t flags) {
    size_t first = (size + 2) / 3;
    struct rds_iovec local[] = {{(uintptr_t)bytes, first}, {(uintptr_t)(bytes + first), size - first}};
    struct rds_rdma_args args = {.cookie = cookie_heard,
                                 .remote_vec = {0, size},
                                 .local_vec_addr = (uintptr_t)local,
                                 .nr_local = size > first ? 2 : 1,
                                 .flags = flags | RDS_RDMA_NOTIFY_ME};
    say(word, size, RDS_CMSG_RDMA_ARGS, &args, sizeof args);
    expect("fine", 1);
}

static void use_their_regions(uint8_t *bytes, size_t size) {
    // Without the fence, the datagram may use the region up while the read still runs. The kernel then takes the
    // datagram's ack for the read's success, so only the fence of the second read shows that the first has landed.
    uint8_t *unfenced = calloc(1, size);
    require(unfenced != NULL, "no memory");
    memset(bytes, 0, size);
    for (int fenced = 0; fenced < 2; fenced++) {
        say("source", size, 0, NULL, 0);
        expect("region", 0);
        transfer("read", fenced ? bytes : unfenced, size, fenced ? RDS_RDMA_FENCE : 0);
    }
    check(unfenced, size, WE_READ);
    check(bytes, size, WE_READ);
    free(unfenced);
    fill(bytes, size, WE_WRITE);
    say("sink", size, 0, NULL, 0);
    expect("region", 0);
    transfer("written", bytes, size, RDS_RDMA_READWRITE);
}

static void offer_our_region(uint8_t *bytes, size_t size) {
    rds_rdma_cookie_t cookie = 0;
    struct rds_get_mr_args map = {{(uintptr_t)bytes, size}, (uintptr_t)&cookie, RDS_RDMA_USE_ONCE};
    fill(bytes, size, THEY_READ);
    say("yours", size, RDS_CMSG_RDMA_MAP, &map, sizeof map);
    expect("used", 0);
    check(bytes, size, THEY_WRITE);
    struct rds_free_mr_args release = {cookie, 0};
    require(setsockopt(fd, SOL_RDS, RDS_FREE_MR, &release, sizeof release) < 0 && errno == EINVAL,
            "the partner's datagram did not use the region up");
}

int main(int count, char **words) {
    struct sockaddr_in local = {.sin_family = AF_INET, .sin_port = htons(OUR_PORT)};
    partner = (struct sockaddr_in){.sin_family = AF_INET, .sin_port = htons(PARTNER_PORT)};
    require(count > 3 && inet_aton(words[1], &local.sin_addr) && inet_aton(words[2], &partner.sin_addr),
            "usage: kernel-rdma LOCAL_IP PARTNER_IP SIZE...");
    alarm(TIMEOUT_SECONDS);
    int transport = RDS_TRANS_IB;
    fd = socket(AF_RDS, SOCK_SEQPACKET, 0);
    require(fd >= 0 && setsockopt(fd, SOL_RDS, SO_RDS_TRANSPORT, &transport, sizeof transport) == 0 &&
                bind(fd, (struct sockaddr *)&local, sizeof local) == 0,
            "cannot open an RDS socket on RDMA");
    for (int i = 3; i < count; i++) {
        size_t size = strtoul(words[i], NULL, 10);
        uint8_t *memory = aligned_alloc(PAGE_BYTES, (size / PAGE_BYTES + 2) * PAGE_BYTES);
        require(memory != NULL, "no memory");
        // Off the start of a page, so that the cookie's offset matters.
        use_their_regions(memory + 100, size);
        offer_our_region(memory + 100, size);
        free(memory);
    }
    say("bye", 0, 0, NULL, 0);
    expect("bye", 0);
    printf("%d sizes exact\n", count - 3);
    return 0;
}
