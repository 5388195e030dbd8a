// Hash tables whose keys are ranks or queue pairs' numbers. An array by rank would cost memory for every peer
// that is never used.
#pragma once
#include "base/memory.h"

// One multiplication spreads them, since a rank's peers are often a power of two apart.
#define HASH_FUNCTION(key, bytes, hash) ((hash) = scramble(*(const uint32_t *)(key)) >> 32)
#define uthash_malloc allocate
#include <uthash.h>
