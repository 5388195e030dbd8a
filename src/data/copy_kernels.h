// The one source of each instruction set's copies, for vector_kernels.h to include.
#include "data/copier_loops.h"
#include "data/span.h"
#ifdef __x86_64__
#include <immintrin.h>
#endif

COPIER(of_medium, MEDIUM, false);

static ALWAYS_INLINE void store_streaming(widest_vector *to, widest_vector value)
{
#if WIDEST == 64
    _mm512_stream_si512((__m512i *)to, value);
#elif WIDEST == 32
    _mm256_stream_si256((__m256i *)to, value);
#elif defined(__x86_64__)
    _mm_stream_si128((__m128i *)to, value);
#else
    __asm__("stnp %x1, %x2, %0" : "=Q"(*to) : "r"(value[0]), "r"(value[1]));
#endif
}

static ALWAYS_INLINE void copy_whole_lines(char *to, const char *from, size_t bytes, bool streaming)
{
#pragma GCC unroll 16
    for (size_t at = 0; at < bytes; at += WIDEST) {
        widest_vector value = *(const any_vector *)(from + at);
        if (streaming)
            store_streaming((widest_vector *)(to + at), value);
        else
            *(widest_vector *)(to + at) = value;
    }
    __asm__(""); // or the compiler turns the caller's loop back into a call
}

// No store straddles two lines: one that does takes as long as several whole lines.
static ALWAYS_INLINE void copy_lines(char *to, const char *from, size_t bytes, bool streaming,
                                     const char *ahead)
{
    enum { STRIDE = 4 * CACHE_LINE };
    size_t at = -(uintptr_t)to % CACHE_LINE;
    if (unlikely(at)) copy_bytes(to, from, at);
    for (; !streaming && !ahead && at + STRIDE <= bytes; at += STRIDE)
        copy_whole_lines(to + at, from + at, STRIDE, false);
    for (; at + CACHE_LINE <= bytes; at += CACHE_LINE) {
        if (ahead) __builtin_prefetch(ahead + at);
        copy_whole_lines(to + at, from + at, CACHE_LINE, streaming);
    }
    copy_bytes(to + at, from + at, (bytes - at) % CACHE_LINE);
}

static void copy_by_vectors(char *to, const char *from, size_t bytes)
{
    copy_lines(to, from, bytes, false, NULL);
}

static __attribute__((nonnull)) void copy_fetching(char *to, const char *from, size_t bytes,
                                                   const char *ahead)
{
    copy_lines(to, from, bytes, false, ahead);
}

static void copy_by_streaming(char *to, const char *from, size_t bytes)
{
    copy_lines(to, from, bytes, true, NULL);
#ifdef __x86_64__
    _mm_sfence(); // a release store does not wait for these
#endif
}
