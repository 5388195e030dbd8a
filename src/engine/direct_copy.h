// Within a node, a long message can go in pieces or take one direct copy: the kernel's, or a plain one if it
// lies in its sender's heap (transports/shm/heap.h). Which is faster depends on the processor, the length,
// and what the program does with its buffers next, so the two are put on trial.
#pragma once
#include "data/trial.h"

// What has been learnt about the copies that are made for one purpose. Starts as all zero.
struct direct_habit {
    struct direct_class {
        struct trial trial;
        bool begun, usual; // the trial's way 0
        bool way;          // of the copies under way
        uint8_t followers; // how many have gone that way since the first
    } classes[64];         // by the length's highest bit
};

// Whether this copy is to be direct. Those that overlap in time go the way of the first, which comes `alone`.
bool direct_copy_turn(struct direct_habit *habit, size_t bytes, bool in_heap, bool alone);

// The same for a message.
bool direct_copy_wins(size_t bytes, bool in_heap, bool alone);

// Pieces need their other end. This is true if that process of the node is in an MPI call just now.
bool direct_copy_has_help(int process);
