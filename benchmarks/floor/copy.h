// The ways to copy.
#pragma once
#include "floor.h"
#include <string.h>
#ifdef __x86_64__
#include <immintrin.h>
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
#ifdef __AVX512F__
        for (size_t i = 0; i < howmany(length, 64); i++)
            _mm512_stream_si512((__m512i *)to + i, _mm512_loadu_si512((const __m512i *)from + i));
#else
        for (size_t i = 0; i < howmany(length, 16); i++)
            _mm_stream_si128((__m128i *)to + i, _mm_loadu_si128((const __m128i *)from + i));
#endif
        _mm_sfence();
#endif
    } else {
        for (size_t i = 0; i < howmany(length, LINE); i++) {
            ((line *)to)[i] = ((const line *)from)[i];
            __asm__(""); // or the compiler turns the loop back into a call
        }
    }
}
