// The node's first rank makes the memory and hands its descriptor to each rank that knows its secret. Unlike
// /proc/PID/fd, that works between processes that are not dumpable or do not share process ids.
#include "transports/shm/node.h"
#include "base/log.h"
#include "base/memcheck.h"
#include "base/memory.h"
#include "boot/boot.h"
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

struct node node;

struct invitation {
    uint64_t secret[2];
    struct socket_name door;
};

// Sent to the first rank, and back with the descriptor.
struct greeting {
    uint64_t secret[2];
    int index;
    unsigned news;
    struct identity identity;
    cpu_set_t cpus; // going, the rank's own; coming back, the node's
};

static struct invitation invitation;
static struct identity identity;

struct descriptor bell_open(struct socket_name *name)
{
    int bell = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    struct sockaddr *address = (struct sockaddr *)&name->address;
    *name = (struct socket_name){.length = sizeof name->address, .address.family = AF_UNIX};
    if (bell < 0 || bind(bell, address, sizeof(sa_family_t)) || getsockname(bell, address, &name->length))
        fatal("cannot open a local socket: %m");
    return descriptor_keep(bell);
}

static bool ring_from(int sender, const struct socket_name *bell)
{
    return sendto(sender, "", 1, MSG_DONTWAIT, (const struct sockaddr *)&bell->address, bell->length) >= 0;
}

// A rank that is gone is the launcher's business, and a full queue has been rung already. But the same error
// comes when too much of what this socket has sent, to anyone, is still unread; a new one starts afresh.
void bell_ring(const struct socket_name *bell)
{
    if (ring_from(descriptor_use(&node.ringer), bell) || errno != EAGAIN) return;
    close(node.ringer.number);
    node.ringer = bell_open(&(struct socket_name){0});
    ring_from(node.ringer.number, bell);
}

void bell_silence(const struct descriptor *bell)
{
    int number = descriptor_use(bell);
    char sound;
    while (recv(number, &sound, 1, MSG_DONTWAIT) >= 0) continue;
}

// Trays and rings shrink as the node fills: a rank that talks to all the others is to use a few MiB, and the
// whole is in each rank's address space, which may be limited.
static void lay_out(void)
{
    const size_t rank_budget = 4 << 20, node_budget = 512 << 20, longest_tray = 128 << 10, ranks = node.size;
    size_t each_way = MIN(rank_budget, node_budget / ranks) / ranks, tray = longest_tray;
    while (tray > 1024 && tray * TRAY_COUNT / 2 > each_way) tray /= 2;
    node.tray_bytes =
        tray + CACHE_LINE * (tray >= PAGE_BYTES ? 17 : 1); // which also staggers them in the caches
    node.message_limit = node.tray_bytes - sizeof(uint64_t);
    node.short_lap = node.capacity = MAX(MIN(4 * tray, 64 << 10), 2 * tray);
    while (tray == longest_tray && 2 * node.capacity <= each_way) node.capacity *= 2;
    node.ring_message_limit = node.short_lap / 8;
    node.mailbox_bytes = roundup(sizeof(struct mailbox) + roundup(ranks, 8), PAGE_BYTES);
    node.ring_bytes =
        roundup(sizeof(struct ring) + node.capacity + node.ring_message_limit + CACHE_LINE, APART);
    node.trays_offset = ranks * (node.mailbox_bytes + ranks * node.ring_bytes);
    node.boards_offset = node.trays_offset + ranks * (ranks + 1) / 2 * TRAY_COUNT * node.tray_bytes;
    node.desks_offset = node.boards_offset + ranks * BOARD_COUNT * BOARD_BYTES;
    node.total_bytes = node.desks_offset + (node_has_desks() ? ranks * DESK_BYTES : 0);
}

void node_open(const struct transport_host *host, bool alone)
{
    node = (struct node){.size = alone ? 1 : job.local_size,
                         .me = alone ? 0 : job.local_rank,
                         .processes = alone ? &job.rank : job.local_ranks};
    lay_out();
    identity = (struct identity){.pid = getpid(),
                                 .token_address = (uintptr_t)&identity.token,
                                 .call_depth_address = (uintptr_t)host->call_depth};
    node.bell = bell_open(&identity.bell);
    node.helper_bell = bell_open(&identity.helper_bell);
    node.ringer = bell_open(&(struct socket_name){0});
    if (getentropy(&identity.token, sizeof identity.token) ||
        getentropy(invitation.secret, sizeof invitation.secret))
        fatal("cannot get random bytes: %m");
    invitation.door = identity.bell;
    if (node.me == 0 && node.size > 1) host->publish("shm", &invitation, sizeof invitation);
}

union descriptor_message {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

static void send_greeting(int from, struct socket_name *to, struct greeting *greeting, int descriptor)
{
    union descriptor_message control = {
        .header = {.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), &descriptor, sizeof descriptor);
    struct msghdr message = {.msg_name = &to->address,
                             .msg_namelen = to->length,
                             .msg_iov = &(struct iovec){greeting, sizeof *greeting},
                             .msg_iovlen = 1,
                             .msg_control = descriptor < 0 ? NULL : &control,
                             .msg_controllen = descriptor < 0 ? 0 : sizeof control};
    if (TEMP_FAILURE_RETRY(sendmsg(from, &message, 0)) < 0)
        fatal(
            "cannot reach the other ranks on this node to share memory: %m. If they are in separate network "
            "namespaces, set WEFT_TRANSPORTS=verbs,ucx");
}

// Returns the descriptor that came with it, or -1. Anything without the secret is dropped.
static int receive_greeting(struct greeting *greeting)
{
    for (;;) {
        union descriptor_message control;
        struct msghdr message = {.msg_iov = &(struct iovec){greeting, sizeof *greeting},
                                 .msg_iovlen = 1,
                                 .msg_control = &control,
                                 .msg_controllen = CMSG_LEN(sizeof(int))};
        ssize_t bytes = TEMP_FAILURE_RETRY(recvmsg(node.bell.number, &message, MSG_CMSG_CLOEXEC));
        if (bytes < 0) fatal("cannot hear the other ranks on this node: %m");
        int descriptor = -1;
        if (CMSG_FIRSTHDR(&message)) memcpy(&descriptor, CMSG_DATA(&control.header), sizeof descriptor);
        if (bytes == sizeof *greeting &&
            !memcmp(greeting->secret, invitation.secret, sizeof invitation.secret))
            return descriptor;
        if (descriptor >= 0) close(descriptor);
    }
}

// Of all that messages pass through, which follows the mailboxes.
static void tell_memcheck(void (*tell)(const void *, size_t))
{
    size_t mailboxes = node.size * node.mailbox_bytes;
    tell(node.memory + mailboxes, node.total_bytes - mailboxes);
}

static void map_memory(int descriptor)
{
    node.memory = mmap(NULL, node.total_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (node.memory == MAP_FAILED)
        fatal("cannot map %zu MiB of address space for the %d ranks on this node: %m", node.total_bytes >> 20,
              node.size);
    madvise(node.memory, node.total_bytes, MADV_DONTDUMP); // a core dump would touch every page
    tell_memcheck(memcheck_share);
}

// Nobody is answered until all have asked, so every mailbox is filled in by the time that it can be seen.
static int host_the_node(struct greeting *mine)
{
    struct rlimit file_size; // past it, the kernel would answer with a signal
    if (!getrlimit(RLIMIT_FSIZE, &file_size) && file_size.rlim_cur < node.total_bytes)
        fatal("this node's shared memory counts as a file of %zu KiB, which is more than ulimit -f allows",
              howmany(node.total_bytes, 1024));
    int descriptor = memfd_create("weft", MFD_CLOEXEC);
    if (descriptor < 0 || ftruncate(descriptor, (off_t)node.total_bytes))
        fatal("cannot make shared memory: %m");
    map_memory(descriptor);
    node_mailbox(0)->identity = identity;
    for (int heard = 1; heard < node.size; heard++) {
        struct greeting theirs;
        receive_greeting(&theirs);
        node_mailbox(theirs.index)->identity = theirs.identity;
        CPU_OR(&mine->cpus, &mine->cpus, &theirs.cpus);
    }
    for (int index = 1; index < node.size; index++)
        send_greeting(node.bell.number, &node_mailbox(index)->identity.bell, mine, descriptor);
    return descriptor;
}

static int visit_the_host(struct greeting *mine)
{
    send_greeting(node.bell.number, &invitation.door, mine, -1);
    int descriptor = receive_greeting(mine);
    if (descriptor < 0) fatal("cannot receive the node's shared memory: too many open files");
    map_memory(descriptor);
    return descriptor;
}

void node_join(const struct transport_host *host)
{
    if (node.me > 0) {
        size_t bytes = 0;
        void *published = host->fetch(node.processes[0], "shm", &bytes);
        if (bytes != sizeof invitation)
            fatal("rank %d offers no shared memory; give every rank the same WEFT_TRANSPORTS",
                  node.processes[0]);
        memcpy(&invitation, published, bytes);
        free(published);
    }
    struct greeting mine = {.index = node.me, .news = node.news, .identity = identity};
    memcpy(mine.secret, invitation.secret, sizeof mine.secret);
    // It fails only with more CPUs than a cpu_set_t holds.
    if (sched_getaffinity(0, sizeof mine.cpus, &mine.cpus)) memset(&mine.cpus, 0xff, sizeof mine.cpus);
    close(node.me == 0 ? host_the_node(&mine) : visit_the_host(&mine));
    node.news = mine.news;
    node.usable_cpus = CPU_COUNT(&mine.cpus);
}

void node_close(void)
{
    if (node.memory) tell_memcheck(memcheck_unshare);
    if (node.memory) munmap(node.memory, node.total_bytes);
    close(descriptor_use(&node.bell));
    close(descriptor_use(&node.helper_bell));
    close(descriptor_use(&node.ringer));
}

static int compare_processes(const void *left, const void *right)
{
    return *(const int *)left - *(const int *)right;
}

int node_index_of(int process)
{
    const int *found = bsearch(&process, node.processes, node.size, sizeof process, compare_processes);
    return found ? (int)(found - node.processes) : -1;
}
