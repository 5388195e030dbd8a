// The machine that the cost model assumes, in nanoseconds. Only the ratios matter to a choice.
#pragma once
#include <stdbool.h>

struct medium {
    double latency;   // from the start of one short send to the end of its receive
    double overhead;  // what each further message costs a rank at either end
    double gap;       // what each message costs the adapter that a node's ranks share
    double per_byte;  // for a rank within a node; for the adapter between nodes
    double handshake; // more for a message above the eager limit
    double staging;   // for each byte of any other: two copies, and an overhead for every 8 KiB
    double eager_limit;
};

// An offer brings its first piece along there, so a handshake costs only the answer's overhead.
static const struct medium WITHIN_NODE = {
    .latency = 250, .overhead = 40, .gap = 0, .per_byte = 0.05, .handshake = 40, .eager_limit = 524288};

// Nominal figures for 100 Gb/s InfiniBand, not measured.
static const struct medium BETWEEN_NODES = {.latency = 1500,
                                            .overhead = 150,
                                            .gap = 20,
                                            .per_byte = 0.08,
                                            .handshake = 3000,
                                            .staging = 0.048,
                                            .eager_limit = 16384};

static const double COPY_PER_BYTE = 0.015;
static const double LOCAL_STEP = 10; // a copy or reduction of no bytes

// A program's own operation is taken to be a plain loop, and its operands have to be copied twice.
static inline double reduce_per_byte(bool by_user)
{
    return by_user ? 0.07 : 0.012;
}

// What a message takes beyond the latency and its bytes' own time.
static inline double protocol_delay(const struct medium *medium, double bytes)
{
    return bytes > medium->eager_limit ? medium->handshake : bytes * medium->staging;
}
