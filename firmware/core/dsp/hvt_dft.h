/* Complex sums, fixed turns and the small DFTs that the FFT is made of. None of them scales. */
#ifndef HVT_DFT_H
#define HVT_DFT_H

#include <stddef.h>
#include <stdint.h>

#include "dsp/hvt_fixed.h"

#define SQRT_HALF_Q32 3037000500u

HVT_INLINE hvt_complex add(hvt_complex a, hvt_complex b) {
    return (hvt_complex){a.re + b.re, a.im + b.im};
}

HVT_INLINE hvt_complex subtract(hvt_complex a, hvt_complex b) {
    return (hvt_complex){a.re - b.re, a.im - b.im};
}

HVT_INLINE hvt_complex conjugate(hvt_complex a) {
    return (hvt_complex){a.re, -a.im};
}

HVT_INLINE hvt_complex quarter_turn(hvt_complex a) {
    return (hvt_complex){-a.im, a.re};
}

HVT_INLINE hvt_complex eighth_turn(hvt_complex a) {
    return (hvt_complex){hvt_multiply_high_unsigned(a.re - a.im, SQRT_HALF_Q32),
                         hvt_multiply_high_unsigned(a.re + a.im, SQRT_HALF_Q32)};
}

/* Turns by up to three 32nds of a circle either way. Three shears do it without halving. */
HVT_INLINE hvt_complex small_turn(hvt_complex a, int steps) {
    static const uint32_t sines_q32[] = {0, 837906553u, 1643612827u, 2386155981u};
    static const uint32_t half_angle_tangents_q32[] = {0, 423017356u, 854322113u, 1302864085u};
    int sign = steps < 0 ? -1 : 1;
    a.re -= sign * hvt_multiply_high_unsigned(a.im, half_angle_tangents_q32[sign * steps]);
    a.im += sign * hvt_multiply_high_unsigned(a.re, sines_q32[sign * steps]);
    a.re -= sign * hvt_multiply_high_unsigned(a.im, half_angle_tangents_q32[sign * steps]);
    return a;
}

HVT_INLINE void dft4(hvt_complex a, hvt_complex b, hvt_complex c, hvt_complex d,
                     hvt_complex out[4]) {
    hvt_complex even_sum = add(a, c), even_difference = subtract(a, c);
    hvt_complex odd_sum = add(b, d), odd_difference = quarter_turn(subtract(b, d));
    out[0] = add(even_sum, odd_sum);
    out[2] = subtract(even_sum, odd_sum);
    out[1] = add(even_difference, odd_difference);
    out[3] = subtract(even_difference, odd_difference);
}

HVT_INLINE hvt_complex times(int sign, hvt_complex a) {
    return (hvt_complex){sign * a.re, sign * a.im};
}

/* The DFT of a, sign * b, sign * c and sign * d, with no instruction spent on the sign. */
HVT_INLINE void signed_dft4(int sign, hvt_complex a, hvt_complex b, hvt_complex c, hvt_complex d,
                            hvt_complex out[4]) {
    hvt_complex moved[4];
    dft4(a, b, times(sign, c), d, moved);
    HVT_UNROLL(4)
    for (size_t k = 0; k < 4; k++) {
        out[k] = moved[sign > 0 ? k : k ^ 2];
    }
}

/* Joins the DFTs of the even and of the odd inputs. */
HVT_INLINE void dft8(const hvt_complex even[4], const hvt_complex odd[4], hvt_complex out[8]) {
    const hvt_complex turned[4] = {odd[0], eighth_turn(odd[1]), quarter_turn(odd[2]),
                                   quarter_turn(eighth_turn(odd[3]))};
    HVT_UNROLL(4)
    for (size_t k = 0; k < 4; k++) {
        out[k] = add(even[k], turned[k]);
        out[k + 4] = subtract(even[k], turned[k]);
    }
}

#endif
