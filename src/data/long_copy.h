// Long copies to or from memory that other cores use. The processor's string instruction, a loop of vectors
// and streaming stores differ up to threefold, and each wins somewhere, so they are put on trial.
#pragma once
#include "data/trial.h"

enum { LONG_COPY_BITS = 11, LONG_COPY = 1 << LONG_COPY_BITS, COPY_LENGTH_CLASSES = 14 };
enum { LONGEST_CLASS = LONG_COPY << (COPY_LENGTH_CLASSES - 1) }; // where it begins

// What has been learnt about the copies that are made for one purpose. Starts as all zero.
struct copy_habit {
    const char *run_end; // of the target of the last copy
    size_t run_bytes;    // of it, and those that led up to it
    int way;
    bool in_parts;                           // there were some
    uint8_t copies_met[COPY_LENGTH_CLASSES]; // before each trial began
    struct trial trials[COPY_LENGTH_CLASSES];
};

// Lengths from LONG_COPY up, by their highest bit. The last class has all the rest.
static inline struct trial *habit_trial(struct copy_habit *habit, size_t bytes)
{
    return &habit->trials[MIN(63 - __builtin_clzl(bytes) - LONG_COPY_BITS, COPY_LENGTH_CLASSES - 1)];
}

// As memcpy(), for at least LONG_COPY bytes.
void copy_long(struct copy_habit *habit, char *restrict to, const char *restrict from, size_t bytes);
