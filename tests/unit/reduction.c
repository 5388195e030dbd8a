// Reduction kernels against plain C, on every instruction set that this processor has.
#include "data/reduction.h"
#include "base/memory.h"
#include "base/settings.h"
#include "data/floats.h"
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cmocka.h>

enum family { OPAQUE, BITS, SIGNED, UNSIGNED, LOGICAL, REAL, COMPLEX, PAIR };

static enum family family_of(enum element element)
{
    if (element == ELEMENT_BYTE) return BITS;
    if (element <= ELEMENT_WCHAR || element == ELEMENT_MIXED) return OPAQUE;
    if (element <= ELEMENT_INT128 || element == ELEMENT_LONG) return SIGNED;
    if (element <= ELEMENT_UNSIGNED_LONG) return UNSIGNED;
    if (element <= ELEMENT_LOGICAL128) return LOGICAL;
    if (element <= ELEMENT_QUAD) return REAL;
    return element <= ELEMENT_QUAD_COMPLEX ? COMPLEX : PAIR;
}

static bool applies(enum reduce_operation operation, enum family family)
{
    bool integer = family == SIGNED || family == UNSIGNED;
    if (operation == REDUCE_SUM || operation == REDUCE_PROD)
        return integer || family == REAL || family == COMPLEX;
    if (operation <= REDUCE_MAX) return integer || family == REAL;
    if (operation <= REDUCE_BXOR) return integer || family == BITS;
    if (operation <= REDUCE_LXOR) return integer || family == LOGICAL;
    return operation >= REDUCE_REPLACE || family == PAIR;
}

static size_t size_of(enum element element)
{
    return (size_t)element_layouts[element].size;
}

static enum element part_of(enum element element, int which)
{
    if (family_of(element) == COMPLEX) return element - ELEMENT_HALF_COMPLEX + ELEMENT_HALF;
    return element_layouts[element].terms[which].layout->element;
}

static __int128 integer_at(const char *at, enum element element)
{
    __int128 value = family_of(element) == SIGNED && (signed char)at[size_of(element) - 1] < 0 ? -1 : 0;
    memcpy(&value, at, size_of(element));
    return value;
}

// Every finite binary16 magnitude in order, and then 65536 for infinity.
static float halves[0x7c01];

static uint16_t nearest_half(quad value)
{
    if (value != value) return 0x7e00;
    int sign = signbit((double)value) ? 0x8000 : 0, low = 0;
    quad magnitude = sign ? -value : value;
    for (int step = 0x4000; step; step /= 2)
        if (low + step <= 0x7c00 && halves[low + step] <= magnitude) low += step;
    if (low == 0x7c00) return (uint16_t)(sign | low);
    quad middle = ((quad)halves[low] + halves[low + 1]) / 2;
    return (uint16_t)(sign | (low + (magnitude > middle || (magnitude == middle && low % 2))));
}

union number {
    uint16_t half;
    float single;
    double twice;
    long double extended;
    quad quadruple;
};

static quad number_at(const char *at, enum element element)
{
    if (family_of(element) != REAL) return (quad)(int64_t)integer_at(at, element);
    union number n;
    memcpy(&n, at, size_of(element));
    int bits = n.half & 0x7fff;
    switch (element) {
    case ELEMENT_HALF:
        return (n.half >> 15 ? -1.0 : 1.0) * (bits < 0x7c00 ? halves[bits] : bits > 0x7c00 ? NAN : INFINITY);
    case ELEMENT_FLOAT: return n.single;
    case ELEMENT_DOUBLE: return n.twice;
    case ELEMENT_LONG_DOUBLE: return n.extended;
    default: return n.quadruple;
    }
}

static void put_real(char *at, enum element element, quad value)
{
    union number n = {.quadruple = value};
    if (element == ELEMENT_HALF) n.half = nearest_half(value);
    if (element == ELEMENT_FLOAT) n.single = (float)value;
    if (element == ELEMENT_DOUBLE) n.twice = (double)value;
    if (element == ELEMENT_LONG_DOUBLE) n.extended = (long double)value;
    memcpy(at, &n, size_of(element));
}

// One operation, rounded to the element's format. Quad has the digits to stand in for the shorter formats.
static quad rounded(enum element element, quad a, bool multiply, quad b)
{
    if (element == ELEMENT_LONG_DOUBLE)
        return multiply ? (long double)a * (long double)b : (long double)a + (long double)b;
    char room[16];
    put_real(room, element, multiply ? a * b : a + b);
    return number_at(room, element);
}

static void fill(char *at, enum element element)
{
    enum family family = family_of(element);
    if (family == COMPLEX || family == PAIR) {
        fill(at, part_of(element, 0));
        fill(at + size_of(part_of(element, 0)), part_of(element, 1));
    } else if (family == REAL) {
        static const double special[] = {0.0,      -0.0,      0.0, -0.0, 1,   1,    -1,
                                         INFINITY, -INFINITY, NAN, -NAN, 6e4, 1e-7, 1e-40};
        quad value = lrand48() % 2 ? special[lrand48() % LENGTH(special)] : (quad)(drand48() - 0.5) * 100 / 3;
        put_real(at, element, value);
    } else {
        // Zeros, ties, and values whose only set bit is a high one.
        long style = lrand48() % 4;
        for (size_t i = 0; i < size_of(element); i++) at[i] = (char)(style < 2 ? lrand48() : 0);
        if (style == 3) at[size_of(element) - 1] = (char)0x80;
    }
}

static void assert_same_real(quad got, quad wanted)
{
    assert_true(wanted != wanted ? got != got
                                 : got == wanted && !signbit((double)got) == !signbit((double)wanted));
}

static void check_real(enum reduce_operation operation, enum element element, quad got, quad a, quad b)
{
    bool below = a == b ? signbit((double)a) : a < b;
    if (operation == REDUCE_SUM || operation == REDUCE_PROD)
        assert_same_real(got, rounded(element, a, operation == REDUCE_PROD, b));
    else
        assert_same_real(got, a != a || b != b ? NAN : below == (operation == REDUCE_MIN) ? a : b);
}

static void check_complex(enum reduce_operation operation, enum element part, const char *out,
                          const char *left, const char *right)
{
    size_t size = size_of(part);
    quad a = number_at(left, part), b = number_at(left + size, part);
    quad c = number_at(right, part), d = number_at(right + size, part);
    if (operation == REDUCE_PROD) {
        enum element inner = part == ELEMENT_HALF ? ELEMENT_FLOAT : part;
        quad ac = rounded(inner, a, true, c), bd = rounded(inner, b, true, d);
        quad ad = rounded(inner, a, true, d), bc = rounded(inner, b, true, c);
        a = rounded(inner, ac, false, -bd), b = rounded(inner, ad, false, bc), c = d = -0.0;
    }
    check_real(REDUCE_SUM, part, number_at(out, part), a, c);
    check_real(REDUCE_SUM, part, number_at(out + size, part), b, d);
}

static const char *winner(enum reduce_operation operation, enum element pair, const char *left,
                          const char *right)
{
    enum element value = part_of(pair, 0), index = part_of(pair, 1);
    quad a = number_at(left, value), b = number_at(right, value);
    if (a < b) return operation == REDUCE_MINLOC ? left : right;
    if (a > b) return operation == REDUCE_MINLOC ? right : left;
    return number_at(left + size_of(value), index) < number_at(right + size_of(value), index) ? left : right;
}

static unsigned __int128 integer_result(enum reduce_operation operation, __int128 a, __int128 b)
{
    switch (operation) {
    case REDUCE_SUM: return (unsigned __int128)a + (unsigned __int128)b;
    case REDUCE_PROD: return (unsigned __int128)a * (unsigned __int128)b;
    case REDUCE_MIN: return MIN(a, b);
    case REDUCE_MAX: return MAX(a, b);
    case REDUCE_BAND: return a & b;
    case REDUCE_BOR: return a | b;
    case REDUCE_BXOR: return a ^ b;
    case REDUCE_LAND: return a && b;
    case REDUCE_LOR: return a || b;
    default: return (a && !b) || (b && !a);
    }
}

static void check_element(enum reduce_operation operation, enum element element, const char *out,
                          const char *left, const char *right)
{
    enum family family = family_of(element);
    if (operation >= REDUCE_REPLACE) {
        assert_memory_equal(out, operation == REDUCE_REPLACE ? left : right, size_of(element));
    } else if (family == PAIR) {
        assert_memory_equal(out, winner(operation, element, left, right), size_of(element));
    } else if (family == COMPLEX) {
        check_complex(operation, part_of(element, 0), out, left, right);
    } else if (family == REAL) {
        check_real(operation, element, number_at(out, element), number_at(left, element),
                   number_at(right, element));
    } else {
        unsigned __int128 wanted =
            integer_result(operation, integer_at(left, element), integer_at(right, element));
        assert_memory_equal(out, &wanted, size_of(element));
    }
}

enum { LONGEST = 700, SETS = 3 };
static const struct kernel_set *sets[SETS];
static char *fences[3]; // each is followed by memory that cannot be touched

static int set_up(void **state)
{
    (void)state;
    for (int i = 1; i <= 0x7c00; i++) halves[i] = halves[i - 1] + ldexpf(1, MAX((i - 1) / 1024, 1) - 25);
    for (int i = 0; i < SETS; i++) {
        settings.simd = i + 1;
        if (reduction_choose_kernels())
            sets[i] = reduction_kernels;
        else
            print_message("this processor cannot run kernel set %d\n", i);
    }
    size_t page = (size_t)getpagesize();
    for (size_t i = 0; i < LENGTH(fences); i++) {
        fences[i] =
            (char *)mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + page;
        if (mprotect(fences[i], page, PROT_NONE)) return -1;
    }
    return 0;
}

// The kernel must give these bits for any stretch of the operands, into a third buffer or either operand.
static void check_stretches(reduce_kernel *kernel, size_t unit, size_t total, const char *wanted,
                            const char *left, const char *right)
{
    for (size_t bytes = 0; bytes <= total; bytes += unit) {
        for (int target = 0; target < 3; target++) {
            size_t first = total - bytes, skew = (size_t)(lrand48() % 2 * (lrand48() % 16));
            char *a = fences[0] - bytes - skew, *b = fences[1] - bytes - skew,
                 *out = fences[target] - bytes - skew;
            memset(out - 1, 'x', 1 + bytes + skew);
            memcpy(a, left + first, bytes), memcpy(b, right + first, bytes);
            kernel(out, a, b, bytes);
            assert_int_equal(memcmp(out, wanted + first, bytes), 0);
            assert_true(out[-1] == 'x' && (!skew || out[bytes] == 'x'));
            assert_true(out == a || memcmp(a, left + first, bytes) == 0);
            assert_true(out == b || memcmp(b, right + first, bytes) == 0);
        }
    }
}

static void check_kernels(enum reduce_operation operation, enum element element)
{
    char left[LONGEST], right[LONGEST], out[LONGEST];
    size_t unit = size_of(element), total = LONGEST / unit * unit;
    for (int round = 0; round < 10; round++) {
        for (size_t at = 0; at < total; at += unit) {
            fill(left + at, element), fill(right + at, element);
            sets[0]->kernels[element][operation](out + at, left + at, right + at, unit);
            check_element(operation, element, out + at, left + at, right + at);
        }
        for (int i = 0; i < SETS && round < 3; i++)
            if (sets[i]) check_stretches(sets[i]->kernels[element][operation], unit, total, out, left, right);
    }
}

static void every_set_gives_the_right_bits_at_every_length(void **state)
{
    (void)state;
    srand48(3);
    for (enum element element = 0; element < ELEMENT_COUNT; element++)
        for (enum reduce_operation operation = 0; operation < REDUCE_OPERATION_COUNT; operation++)
            if (applies(operation, family_of(element))) check_kernels(operation, element);
}

#ifdef __x86_64__
// As in a program that was linked with -ffast-math.
static void the_sets_agree_when_denormals_count_as_zero(void **state)
{
    (void)state;
    enum { DENORMALS_ARE_ZERO = 0x40, FLUSH_TO_ZERO = 0x8000, COUNT = 32 };
    uint32_t left[COUNT], right[COUNT], wanted[COUNT];
    for (uint32_t i = 0; i < COUNT; i++) left[i] = i << 31 | (i + 1), right[i] = i % 3 ? 40 - i : 0x3F800000;
    unsigned mode = __builtin_ia32_stmxcsr();
    __builtin_ia32_ldmxcsr(mode | DENORMALS_ARE_ZERO | FLUSH_TO_ZERO);
    for (enum reduce_operation operation = 0; operation < REDUCE_OPERATION_COUNT; operation++) {
        if (!applies(operation, REAL)) continue;
        sets[0]->kernels[ELEMENT_FLOAT][operation](wanted, left, right, sizeof wanted);
        for (int i = 0; i < SETS; i++)
            if (sets[i])
                check_stretches(sets[i]->kernels[ELEMENT_FLOAT][operation], sizeof *left, sizeof left,
                                (char *)wanted, (char *)left, (char *)right);
    }
    __builtin_ia32_ldmxcsr(mode);
}
#endif

static void operations_apply_only_to_their_groups_of_types(void **state)
{
    (void)state;
    for (enum element element = 0; element <= ELEMENT_MIXED; element++)
        for (enum reduce_operation operation = 0; operation < REDUCE_OPERATION_COUNT; operation++)
            assert_int_equal(reduction_kernel(operation, element) != NULL,
                             applies(operation, family_of(element)));
}

static void the_widest_set_is_the_default(void **state)
{
    (void)state;
    settings.simd = 0;
    assert_true(reduction_choose_kernels());
    assert_string_equal(reduction_kernels->name, sets[2] ? "avx512" : sets[1] ? "avx2" : "portable");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_set_gives_the_right_bits_at_every_length),
#ifdef __x86_64__
        cmocka_unit_test(the_sets_agree_when_denormals_count_as_zero),
#endif
        cmocka_unit_test(operations_apply_only_to_their_groups_of_types),
        cmocka_unit_test(the_widest_set_is_the_default),
    };
    return cmocka_run_group_tests(tests, set_up, NULL);
}
