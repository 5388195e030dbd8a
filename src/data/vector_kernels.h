// The one source of the vector kernels. Each kernels_*.c names a set, gives its widest vector, and includes
// this; the build gives it the matching instruction set.
//
// A result depends on nothing but its two operands: not on the set, nor on its place in the buffer.
// - Integers wrap around.
// - MIN and MAX give NaN if either operand is one, and take -0 to be below +0.
// - MINLOC and MAXLOC take the lower index unless one value beats the other.
// - A complex product is (ac - bd, ad + bc), with every operation rounded.
#include "data/copy_kernels.h"
#include "data/scalar_kernels.h"
#include <string.h>

// The operations, on vectors of any width. A comparison gives a lane of ones where it holds.
#define MASK_OF(v) __typeof__((v) == (v))
#define BITS(v) ((MASK_OF(v))(v))
#define SELECT(mask, a, b) ((BITS(a) & (mask)) | (BITS(b) & ~(mask)))

#define SUM(a, b) ((a) + (b))
#define PROD(a, b) ((a) * (b))
#define LEAST(a, b) SELECT((a) < (b), a, b)
#define GREATEST(a, b) SELECT((a) > (b), a, b)
#define BAND(a, b) ((a) & (b))
#define BOR(a, b) ((a) | (b))
#define BXOR(a, b) ((a) ^ (b))
#define LAND(a, b) (~(((a) == 0) | ((b) == 0)) & 1)
#define LOR(a, b) (~(((a) | (b)) == 0) & 1)
#define LXOR(a, b) ((((a) == 0) ^ ((b) == 0)) & 1)

// Of two NaNs the processor keeps the one in its first operand, and the compiler is free to swap operands.
#ifdef __AVX__
#define IN_ORDER(instruction, a, b)                                                                          \
    ({                                                                                                       \
        __typeof__(a) outcome;                                                                               \
        if (sizeof(a)[0] == sizeof(float))                                                                   \
            __asm__(instruction "ps %2, %1, %0" : "=v"(outcome) : "v"(a), "v"(b));                           \
        else                                                                                                 \
            __asm__(instruction "pd %2, %1, %0" : "=v"(outcome) : "v"(a), "v"(b));                           \
        outcome;                                                                                             \
    })
#define REAL_SUM(a, b) IN_ORDER("vadd", a, b)
#define REAL_PROD(a, b) IN_ORDER("vmul", a, b)
#else
// Here, where `a` is NaN, zero takes the place of `b`.
#define UNLESS_NAN(a, b) ((__typeof__(a))(BITS(b) & ((a) == (a))))
#define REAL_SUM(a, b) ((a) + UNLESS_NAN(a, b))
#define REAL_PROD(a, b) ((a)*UNLESS_NAN(a, b))
#endif
// If neither operand loses, their bits are merged, which keeps a NaN a NaN and makes a zero negative. The
// processor's own minimum would give other bits in a program that treats denormals as zero.
#define REAL_LEAST(a, b) ((BITS(a) & ~((b) < (a))) | (BITS(b) & ~((a) < (b))))
#define REAL_GREATEST(a, b) (-(__typeof__(a))REAL_LEAST(-(a), -(b)))

// Complex numbers and pairs fill two lanes each.
static const int32_t lanes_32[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
static const int64_t lanes_64[] = {0, 1, 2, 3, 4, 5, 6, 7};
#define LANE_NUMBERS(v)                                                                                      \
    ({                                                                                                       \
        MASK_OF(v) numbers;                                                                                  \
        memcpy(&numbers, sizeof(v)[0] == 4 ? (const void *)lanes_32 : lanes_64, sizeof numbers);             \
        numbers;                                                                                             \
    })
#ifdef __clang__
#define SHUFFLE(v, lanes)                                                                                    \
    ({                                                                                                       \
        __typeof__(v) whole = (v), shuffled = whole;                                                         \
        _Pragma("unroll") for (size_t i = 0; i < sizeof whole / sizeof whole[0]; i++) shuffled[i] =          \
            whole[(lanes)[i]];                                                                               \
        shuffled;                                                                                            \
    })
#else
#define SHUFFLE __builtin_shuffle
#endif
#define FIRSTS(v) SHUFFLE(v, lane & ~1)
#define SECONDS(v) SHUFFLE(v, lane | 1)

// Every NaN in a product is given the same bits, all ones.
#define COMPLEX_PROD(a, b)                                                                                   \
    ({                                                                                                       \
        MASK_OF(a) lane = LANE_NUMBERS(a);                                                                   \
        __typeof__(a) cross = SECONDS(a) * SHUFFLE(b, lane ^ 1);                                             \
        __typeof__(a) product = FIRSTS(a) * (b) + (__typeof__(a))SELECT((lane & 1) == 0, -cross, cross);     \
        BITS(product) | (product != product);                                                                \
    })

#define LOCATE(a, b, beats, index_of)                                                                        \
    ({                                                                                                       \
        MASK_OF(a) lane = LANE_NUMBERS(a);                                                                   \
        __typeof__(a) x = FIRSTS(a), y = FIRSTS(b), x_index = SECONDS(a), y_index = SECONDS(b);              \
        SELECT((x beats y) | (~(y beats x) & (index_of(x_index) < index_of(y_index))), a, b);                \
    })
#define MINLOC(a, b) LOCATE(a, b, <, )
#define MAXLOC(a, b) LOCATE(a, b, >, )
#define MINLOC_INT(a, b) LOCATE(a, b, <, BITS)
#define MAXLOC_INT(a, b) LOCATE(a, b, >, BITS)

// Less than 16 bytes are combined in the low lanes of a vector whose other lanes are zero.
typedef uint64_t short_vector __attribute__((vector_size(16)));
typedef uint32_t short_vector_32 __attribute__((vector_size(16)));

static ALWAYS_INLINE short_vector load_short(const char *from, size_t bytes)
{
    uint64_t eight = 0;
    uint32_t four = 0;
    if (bytes == 8) return memcpy(&eight, from, 8), (short_vector){eight};
    return memcpy(&four, from, bytes), (short_vector)(short_vector_32){four};
}

static ALWAYS_INLINE void store_short(char *to, short_vector vector, size_t bytes)
{
    uint64_t eight = vector[0];
    memcpy(to, &eight, bytes);
}

enum { LONG_OPERAND = 256 };

// Combines exactly `bytes`, a power of two that is known when compiling.
typedef void step_function(char *out, const char *left, const char *right, size_t bytes);

// No access overlaps another or is masked, so a load that follows can be served from the store buffer. The
// widest vectors are kept for long operands, because on some processors their first use stalls the core.
static ALWAYS_INLINE void combine(char *out, const char *left, const char *right, size_t bytes, size_t unit,
                                  step_function *step)
{
    enum { MIDDLE = MIN(WIDEST, 32) };
    size_t at = 0;
    if (bytes >= 16) {
        if (unlikely(bytes >= LONG_OPERAND)) {
            for (; at + 2 * WIDEST <= bytes; at += 2 * WIDEST) {
                step(out + at, left + at, right + at, WIDEST);
                step(out + at + WIDEST, left + at + WIDEST, right + at + WIDEST, WIDEST);
            }
        }
        for (size_t end = bytes & -(size_t)MIDDLE; at < end; at += MIDDLE)
            step(out + at, left + at, right + at, MIDDLE);
        if (MIDDLE > 16 && bytes & 16) step(out + at, left + at, right + at, 16), at += 16;
    }
    if (unit <= 8 && bytes & 8) step(out + at, left + at, right + at, 8), at += 8;
    if (unit <= 4 && bytes & 4) step(out + at, left + at, right + at, 4), at += 4;
    if (unit <= 2 && bytes & 2) step(out + at, left + at, right + at, 2), at += 2;
    if (unit <= 1 && bytes & 1) step(out + at, left + at, right + at, 1);
}

#define WHOLE_STEP(lane_type, operation, width)                                                              \
    if ((width) <= WIDEST && bytes == (width)) {                                                             \
        typedef lane_type vector __attribute__((vector_size(MIN(width, WIDEST)), aligned(1), may_alias));    \
        vector a = *(const vector *)left, b = *(const vector *)right;                                        \
        *(vector *)out = (vector)operation(a, b);                                                            \
    }

#define KERNEL_OF_LANES(name, lane_type, lanes_each, operation)                                              \
    static ALWAYS_INLINE void name##_step(char *out, const char *left, const char *right, size_t bytes)      \
    {                                                                                                        \
        WHOLE_STEP(lane_type, operation, 64)                                                                 \
        WHOLE_STEP(lane_type, operation, 32)                                                                 \
        WHOLE_STEP(lane_type, operation, 16)                                                                 \
        if (bytes < 16) {                                                                                    \
            typedef lane_type vector __attribute__((vector_size(16)));                                       \
            vector a = (vector)load_short(left, bytes), b = (vector)load_short(right, bytes);                \
            store_short(out, (short_vector)operation(a, b), bytes);                                          \
        }                                                                                                    \
    }                                                                                                        \
    static void name(void *out, const void *left, const void *right, size_t bytes)                           \
    {                                                                                                        \
        combine(out, left, right, bytes, (lanes_each) * sizeof(lane_type), name##_step);                     \
    }
#define KERNEL(name, type, operation) KERNEL_OF_LANES(name, type, 1, operation)

#define INTEGER_KERNELS(bits)                                                                                \
    KERNEL(sum_int##bits, uint##bits##_t, SUM)                                                               \
    KERNEL(prod_int##bits, uint##bits##_t, PROD)                                                             \
    KERNEL(min_int##bits, int##bits##_t, LEAST)                                                              \
    KERNEL(max_int##bits, int##bits##_t, GREATEST)                                                           \
    KERNEL(min_uint##bits, uint##bits##_t, LEAST)                                                            \
    KERNEL(max_uint##bits, uint##bits##_t, GREATEST)                                                         \
    KERNEL(land_int##bits, uint##bits##_t, LAND)                                                             \
    KERNEL(lor_int##bits, uint##bits##_t, LOR)                                                               \
    KERNEL(lxor_int##bits, uint##bits##_t, LXOR)

#define REAL_KERNELS(type)                                                                                   \
    KERNEL(sum_##type, type, REAL_SUM)                                                                       \
    KERNEL(prod_##type, type, REAL_PROD)                                                                     \
    KERNEL(min_##type, type, REAL_LEAST)                                                                     \
    KERNEL(max_##type, type, REAL_GREATEST)                                                                  \
    KERNEL_OF_LANES(prod_##type##_complex, type, 2, COMPLEX_PROD)                                            \
    KERNEL_OF_LANES(minloc_##type##_##type, type, 2, MINLOC)                                                 \
    KERNEL_OF_LANES(maxloc_##type##_##type, type, 2, MAXLOC)

KERNEL(band, uint8_t, BAND)
KERNEL(bor, uint8_t, BOR)
KERNEL(bxor, uint8_t, BXOR)
INTEGER_KERNELS(8)
INTEGER_KERNELS(16)
INTEGER_KERNELS(32)
INTEGER_KERNELS(64)
REAL_KERNELS(float)
REAL_KERNELS(double)
KERNEL_OF_LANES(minloc_int_int, int32_t, 2, MINLOC)
KERNEL_OF_LANES(maxloc_int_int, int32_t, 2, MAXLOC)
KERNEL_OF_LANES(minloc_float_int, float, 2, MINLOC_INT)
KERNEL_OF_LANES(maxloc_float_int, float, 2, MAXLOC_INT)

// A pair of an 8-byte value and an int has 12 bytes, and 4 of padding in the program's memory, which are not
// ours to touch. Four pairs are spread over a vector. The scalar kernel takes what is left.
#if WIDEST == 64
enum { WIDE_PAIR = 12, PADDED_PAIR = 16, PAIR_LANES = 0x7777 };

static ALWAYS_INLINE __m512i load_pairs(const char *from, bool padded)
{
    if (padded) return _mm512_maskz_loadu_epi32(PAIR_LANES, from);
    __m512i low = _mm512_castsi256_si512(_mm256_loadu_si256((const __m256i *)from));
    return _mm512_maskz_expand_epi32(
        PAIR_LANES, _mm512_inserti32x4(low, _mm_loadu_si128((const __m128i *)(from + 32)), 2));
}

static ALWAYS_INLINE void store_pairs(char *to, __m512i pairs, bool padded)
{
    if (padded) {
        _mm512_mask_storeu_epi32(to, PAIR_LANES, pairs);
        return;
    }
    pairs = _mm512_maskz_compress_epi32(PAIR_LANES, pairs);
    _mm256_storeu_si256((__m256i *)to, _mm512_castsi512_si256(pairs));
    _mm_storeu_si128((__m128i *)(to + 32), _mm512_extracti32x4_epi32(pairs, 2));
}

#define LOW_INT(v) ((MASK_OF(v))_mm512_slli_epi64((__m512i)(v), 32))
#define WIDE_PAIR_KERNEL(name, scalar, type, beats, padded)                                                  \
    static void name(void *out, const void *left, const void *right, size_t bytes)                           \
    {                                                                                                        \
        typedef type vector __attribute__((vector_size(64)));                                                \
        size_t at = 0, pairs = bytes / WIDE_PAIR, stride = (padded) ? PADDED_PAIR : WIDE_PAIR;               \
        for (size_t end = bytes < LONG_OPERAND ? 0 : (pairs & ~3UL) * stride; at < end; at += 4 * stride) {  \
            vector a = (vector)load_pairs((const char *)left + at, padded);                                  \
            vector b = (vector)load_pairs((const char *)right + at, padded);                                 \
            store_pairs((char *)out + at, (__m512i)LOCATE(a, b, beats, LOW_INT), padded);                    \
        }                                                                                                    \
        for (; (padded) && at < pairs * stride; at += stride)                                                \
            scalar((char *)out + at, (const char *)left + at, (const char *)right + at, WIDE_PAIR);          \
        if (!(padded))                                                                                       \
            scalar((char *)out + at, (const char *)left + at, (const char *)right + at, bytes - at);         \
    }
#define WIDE_PAIR_KERNELS(type)                                                                              \
    WIDE_PAIR_KERNEL(minloc_packed_##type, minloc_##type##_int, type, <, false)                              \
    WIDE_PAIR_KERNEL(maxloc_packed_##type, maxloc_##type##_int, type, >, false)                              \
    WIDE_PAIR_KERNEL(minloc_padded_##type, minloc_##type##_int, type, <, true)                               \
    WIDE_PAIR_KERNEL(maxloc_padded_##type, maxloc_##type##_int, type, >, true)

WIDE_PAIR_KERNELS(long)
WIDE_PAIR_KERNELS(double)
#define PACKED_PAIR(type) PAIR(packed_##type)
#else
#define PACKED_PAIR(type) PAIR(type##_int)
#endif

// The groups of operations in MPI 5.0, section 6.9.2.
#define ANY [REDUCE_REPLACE] = keep_left, [REDUCE_NO_OP] = keep_right
#define BITWISE [REDUCE_BAND] = band, [REDUCE_BOR] = bor, [REDUCE_BXOR] = bxor
#define LOGICAL(type) [REDUCE_LAND] = land_##type, [REDUCE_LOR] = lor_##type, [REDUCE_LXOR] = lxor_##type
#define ARITHMETIC(type) [REDUCE_SUM] = sum_##type, [REDUCE_PROD] = prod_##type
#define ORDERED(type) [REDUCE_MIN] = min_##type, [REDUCE_MAX] = max_##type
#define INTEGER(type, order) ANY, BITWISE, LOGICAL(type), ARITHMETIC(type), ORDERED(order)
#define REAL(type) ANY, ARITHMETIC(type), ORDERED(type)
#define COMPLEX(type) ANY, [REDUCE_SUM] = sum_##type, [REDUCE_PROD] = prod_##type##_complex
#define PAIR(type) ANY, [REDUCE_MINLOC] = minloc_##type, [REDUCE_MAXLOC] = maxloc_##type

const struct kernel_set SET = {
    SET_NAME,
    copy_by_vectors,
    copy_by_streaming,
    copy_fetching,
    &of_medium,
    {
        [ELEMENT_BYTE] = {ANY, BITWISE},
        [ELEMENT_CHARACTER] = {ANY},
        [ELEMENT_WCHAR] = {ANY},
        [ELEMENT_INT8] = {INTEGER(int8, int8)},
        [ELEMENT_INT16] = {INTEGER(int16, int16)},
        [ELEMENT_INT32] = {INTEGER(int32, int32)},
        [ELEMENT_INT64] = {INTEGER(int64, int64)},
        [ELEMENT_INT128] = {INTEGER(int128, int128)},
        [ELEMENT_UINT8] = {INTEGER(int8, uint8)},
        [ELEMENT_UINT16] = {INTEGER(int16, uint16)},
        [ELEMENT_UINT32] = {INTEGER(int32, uint32)},
        [ELEMENT_UINT64] = {INTEGER(int64, uint64)},
        [ELEMENT_LONG] = {INTEGER(int64, int64)},
        [ELEMENT_UNSIGNED_LONG] = {INTEGER(int64, uint64)},
        [ELEMENT_LOGICAL8] = {ANY, LOGICAL(int8)},
        [ELEMENT_LOGICAL16] = {ANY, LOGICAL(int16)},
        [ELEMENT_LOGICAL32] = {ANY, LOGICAL(int32)},
        [ELEMENT_LOGICAL64] = {ANY, LOGICAL(int64)},
        [ELEMENT_LOGICAL128] = {ANY, LOGICAL(int128)},
        [ELEMENT_HALF] = {REAL(half)},
        [ELEMENT_FLOAT] = {REAL(float)},
        [ELEMENT_DOUBLE] = {REAL(double)},
        [ELEMENT_LONG_DOUBLE] = {REAL(long_double)},
        [ELEMENT_QUAD] = {REAL(quad)},
        [ELEMENT_HALF_COMPLEX] = {COMPLEX(half)},
        [ELEMENT_FLOAT_COMPLEX] = {COMPLEX(float)},
        [ELEMENT_DOUBLE_COMPLEX] = {COMPLEX(double)},
        [ELEMENT_LONG_DOUBLE_COMPLEX] = {COMPLEX(long_double)},
        [ELEMENT_QUAD_COMPLEX] = {COMPLEX(quad)},
        [ELEMENT_SHORT_INT] = {PAIR(short_int)},
        [ELEMENT_INT_INT] = {PAIR(int_int)},
        [ELEMENT_LONG_INT] = {PACKED_PAIR(long)},
        [ELEMENT_FLOAT_INT] = {PAIR(float_int)},
        [ELEMENT_DOUBLE_INT] = {PACKED_PAIR(double)},
        [ELEMENT_LONG_DOUBLE_INT] = {PAIR(long_double_int)},
        [ELEMENT_FLOAT_FLOAT] = {PAIR(float_float)},
        [ELEMENT_DOUBLE_DOUBLE] = {PAIR(double_double)},
        [ELEMENT_MIXED] = {ANY},
    },
#if WIDEST == 64
    {{minloc_padded_long, maxloc_padded_long}, {minloc_padded_double, maxloc_padded_double}},
#else
    {{NULL}},
#endif
};
