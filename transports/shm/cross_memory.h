// Put and get within a node, as one copy: by this process from or to the other's heap (heap.h), and
// otherwise by the kernel.
#pragma once
#include "transports/shm/channel.h"

// In the order of WEFT_SHM_CROSS_MEMORY's values.
enum { CROSS_MEMORY_OFF, CROSS_MEMORY_ON, CROSS_MEMORY_AUTO };

void cross_memory_open(void);
// The channel's `direct_from`: SIZE_MAX where a container or a security policy forbids such copies.
size_t cross_memory_threshold(const struct channel *channel);
// Whether that rank's program is in a call just now. This costs a system call.
bool cross_memory_sees_call(const struct channel *channel);
void cross_memory_post(struct channel *channel, struct rdma *operation);
bool cross_memory_progress(void);
bool cross_memory_idle(void);
