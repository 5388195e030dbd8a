#include "transports/shm/cross_memory.h"
#include "base/list.h"
#include "base/log.h"
#include "base/memcheck.h"
#include "data/long_copy.h"
#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/uio.h>
#include <unistd.h>

// Long enough to hide the system call, and short enough that messages are not kept waiting.
enum { PIECE = 512 << 10 };
// Below this, the system call alone costs more than both copies through the ring.
enum { SHORTEST = 8 << 10 };

struct __attribute__((may_alias)) copy {
    struct link link;
    struct channel *channel;
    char *mapped; // the other rank's bytes, or NULL if only the kernel can reach them
    size_t copied;
};
static_assert(sizeof(struct copy) <= sizeof((struct rdma *)0)->transport_state,
              "a copy lives in its operation");

static struct link copies = LIST_EMPTY_AT(copies);

void cross_memory_open(void)
{
    // Under Yama a process may be read only by those that it names, and their descendants: the launcher's
    // ranks.
    if (node.size > 1 && getppid() > 1) prctl(PR_SET_PTRACER, getppid(), 0, 0, 0);
}

static ssize_t copy_across(const struct channel *channel, bool put, void *local, uint64_t remote,
                           size_t bytes)
{
    struct iovec here = {local, bytes}, there = {(void *)(uintptr_t)remote, bytes};
    if (channel->index != node.me)
        return (put ? process_vm_writev : process_vm_readv)(channel->mailbox->identity.pid, &here, 1, &there,
                                                            1, 0);
    memmove(put ? there.iov_base : local, put ? local : there.iov_base, bytes);
    return (ssize_t)bytes;
}

size_t cross_memory_threshold(const struct channel *channel)
{
    if (channel->index == node.me) return 0;
    if (settings.shm_cross_memory == CROSS_MEMORY_OFF) return SIZE_MAX;
    const struct identity *peer = &channel->mailbox->identity;
    uint64_t token = 0;
    // The token is written back as it was, since a policy may forbid either call alone.
    if (copy_across(channel, false, &token, peer->token_address, sizeof token) > 0 && token == peer->token &&
        copy_across(channel, true, &token, peer->token_address, sizeof token) > 0)
        return SHORTEST;
    log_note(LOG_SHM, "cannot reach the memory of rank %d, so long messages go through the ring",
             channel->endpoint.process);
    return SIZE_MAX;
}

bool cross_memory_sees_call(const struct channel *channel)
{
    int depth = 0;
    copy_across(channel, false, &depth, channel->mailbox->identity.call_depth_address, sizeof depth);
    return depth;
}

void cross_memory_post(struct channel *channel, struct rdma *operation)
{
    if (operation->kind != RDMA_PUT && operation->kind != RDMA_GET)
        fatal("shm has no atomics on unshared memory");
    // The program's data was inspected at its call, and a reduction leaves padding unset.
    if (operation->kind == RDMA_PUT) memcheck_define(operation->local, operation->bytes);
    struct copy *copy = (struct copy *)operation->transport_state;
    *copy = (struct copy){.channel = channel};
    if (channel->index != node.me && operation->bytes >= LONG_COPY)
        copy->mapped = heap_reach(channel->index, operation->remote, operation->bytes);
    list_append(&copies, &copy->link);
}

// The kernel cannot reach a device's memory, and a process may change its policy or its user at any time.
static COLD void refuse(struct copy *copy, struct rdma *operation, int error)
{
    struct endpoint *peer = &copy->channel->endpoint;
    operation->refusal = errno = error;
    if (errno == ESRCH) fatal("cannot copy a message: rank %d has ended", peer->process);
    if (errno != EFAULT) peer->direct_from = SIZE_MAX;
    log_note(LOG_SHM, "cannot copy to or from the memory of rank %d: %m", peer->process);
    operation->notice = 0;
    copy->copied = operation->bytes;
}

// From the end, which a program that has just written its buffer has in its cache.
static void copy_piece(struct copy *copy, struct rdma *operation)
{
    size_t left = operation->bytes - copy->copied, at = (left - 1) / PIECE * PIECE, bytes = left - at;
    ssize_t copied = copy_across(copy->channel, operation->kind == RDMA_PUT, (char *)operation->local + at,
                                 operation->remote + at, bytes);
    if (copied == (ssize_t)bytes)
        copy->copied += bytes;
    else
        refuse(copy, operation,
               copied < 0 ? errno : EFAULT); // the kernel stops short at a page it cannot reach
}

// All at once, since the best way depends on the whole length.
static void copy_mapped(struct copy *copy, struct rdma *operation)
{
    static struct copy_habit puts, gets;
    if (operation->kind == RDMA_PUT)
        copy_long(&puts, copy->mapped, operation->local, operation->bytes);
    else
        copy_long(&gets, operation->local, copy->mapped, operation->bytes);
    copy->copied = operation->bytes;
}

bool cross_memory_progress(void)
{
    if (list_empty(&copies)) return false;
    struct copy *copy = CONTAINER_OF(copies.next, struct copy, link);
    struct rdma *operation = CONTAINER_OF(copy, struct rdma, transport_state);
    bool copying = copy->copied < operation->bytes;
    if (copying) (copy->mapped ? copy_mapped : copy_piece)(copy, operation);
    if (copy->copied < operation->bytes) return true;
    list_remove(&copy->link);
    if (operation->kind == RDMA_PUT && operation->notice) {
        if (!channel_reserve(copy->channel, 0)) {
            list_append(&copies, &copy->link);
            return copying;
        }
        channel_commit(copy->channel, operation->notice, 0);
    }
    operation->done(operation);
    return true;
}

bool cross_memory_idle(void)
{
    return list_empty(&copies);
}
