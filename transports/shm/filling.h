// To write lines that the reader has in a distant cache, a core must fetch each of them first. Streaming
// stores need not, and can then carry data twice as fast through memory. Between near cores they are much the
// slower. So now and then a few plain copies are timed, and a few streaming ones straight after them if
// those have ever been fast enough to win.
#pragma once
#include "base/compiler.h"

enum filling_stage { FILLING_NEW, FILLING_PLAIN, FILLING_TIMED_PLAIN, FILLING_TIMED_STREAM, FILLING_STREAM };

// Starts as all zero.
struct filling {
    enum filling_stage stage;
    bool for_streams;                       // may be set where the reader has other messages to go on with
    uint8_t wins, losses;                   // of streaming: in a row, and since it was last in use
    uint8_t walkovers;                      // losses in a row for which it was not even timed
    int64_t rest;                           // bytes before the stage ends
    float spent;                            // nanoseconds, in this stage
    float plain_cost, least_streaming_cost; // nanoseconds a byte
};

static inline bool filling_streams(const struct filling *filling)
{
    return filling->stage >= FILLING_TIMED_STREAM;
}

// As memcpy(), for at least a cache line.
void filling_copy(struct filling *filling, char *to, const char *from, size_t bytes);

// After each copy. Its time matters only in the stages that are timed.
void filling_count(struct filling *filling, size_t bytes, int64_t nanoseconds);
