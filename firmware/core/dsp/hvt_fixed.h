/* Multiplying, rounding and saturating, for all of the classifier.
 * A name ending in _qN holds its value times 2^N. Right shifts of signed values keep the sign. */
#ifndef HVT_FIXED_H
#define HVT_FIXED_H

#include <stdint.h>

/* The layout of the generated tables that this code reads. Each of their headers checks it. */
#define HVT_TABLE_FORMAT 3

/* A butterfly stays in registers only if its helpers are inlined and its loops unrolled. */
#define HVT_INLINE static inline __attribute__((always_inline))
#define HVT_NOINLINE static __attribute__((noinline))
#define HVT_PRAGMA(text) _Pragma(#text)
#define HVT_UNROLL(times) HVT_PRAGMA(GCC unroll times)

#define HVT_RARELY(condition) __builtin_expect(condition, 0)

/* Hides where a variable's value came from. The compiler then keeps it in a register, and does not
 * trade a rare branch or a walking pointer for more instructions. */
#define HVT_OPAQUE(variable) __asm__ volatile("" : "+r"(variable))

#define HVT_LENGTH(array) (sizeof(array) / sizeof((array)[0]))

typedef struct {
    int32_t re;
    int32_t im;
} hvt_complex;

/* Compilers miss RISC-V's instructions for these where a factor is constant or hoisted from a loop.
 */
#if defined(__riscv_mul) && __riscv_xlen == 32
#define HVT_RISCV
#endif

/* a * b / 2^32, rounded down. */
HVT_INLINE int32_t hvt_multiply_high(int32_t a, int32_t b) {
#ifdef HVT_RISCV
    int32_t product;
    __asm__("mulh %0, %1, %2" : "=r"(product) : "r"(a), "r"(b));
    return product;
#else
    return (int32_t)(((int64_t)a * b) >> 32);
#endif
}

/* The same for a factor from 0 to 1. */
HVT_INLINE int32_t hvt_multiply_high_unsigned(int32_t value, uint32_t factor_q32) {
#ifdef HVT_RISCV
    int32_t product;
    __asm__("mulhsu %0, %1, %2" : "=r"(product) : "r"(value), "r"(factor_q32));
    return product;
#else
    return (int32_t)(((int64_t)value * factor_q32) >> 32);
#endif
}

/* value * fraction, rounded down. */
HVT_INLINE uint64_t hvt_fraction_of(uint64_t value, uint32_t fraction_q32) {
    return (value >> 32) * fraction_q32 + (((value & UINT32_MAX) * fraction_q32) >> 32);
}

HVT_INLINE uint64_t hvt_square(int32_t value) {
    return (uint64_t)((int64_t)value * value);
}

/* value / 2^bits, to the nearest. Needs at least one bit. */
HVT_INLINE int64_t hvt_round_shift(int64_t value, int bits) {
    return (value + ((int64_t)1 << (bits - 1))) >> bits;
}

HVT_INLINE int32_t hvt_saturate(int64_t value, int32_t limit) {
    return value > limit ? limit : value < -limit ? -limit : (int32_t)value;
}

HVT_INLINE int32_t hvt_min(int32_t a, int32_t b) {
    return a < b ? a : b;
}

HVT_INLINE int32_t hvt_max(int32_t a, int32_t b) {
    return a > b ? a : b;
}

#endif
