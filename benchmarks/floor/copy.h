// The ways to copy.
#pragma once
#include "floor.h"
#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>

static inline void store_streaming(void *to, vector value)
{
#if defined __AVX512F__
    _mm512_stream_pd(to, value);
#elif defined __AVX__
    _mm256_stream_pd(to, value);
#else
    _mm_stream_pd(to, value);
#endif
}
#endif

enum { BY_LIBRARY, BY_VECTORS, BY_STRING, BY_STREAMING, COPIES };

// In whole lines, unless the library does it. Streaming needs a target that begins with a line.
static inline void copy(void *to, const void *from, size_t length, int way)
{
    if (way == BY_LIBRARY) {
        memcpy(to, from, length);
#ifdef __x86_64__
    } else if (way == BY_STRING) {
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(length) : : "memory");
    } else if (way == BY_STREAMING) {
        for (size_t i = 0; i < roundup(length, LINE) / VECTOR; i++)
            store_streaming((vector *)to + i, ((const vector *)from)[i]);
        _mm_sfence();
#endif
    } else {
#pragma GCC unroll 4
        for (size_t i = 0; i < roundup(length, LINE) / VECTOR; i++) {
            ((vector *)to)[i] = ((const vector *)from)[i];
            __asm__(""); // or the compiler turns the loop back into a call
        }
    }
}
