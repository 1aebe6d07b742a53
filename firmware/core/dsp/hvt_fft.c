/* A decimation-in-time FFT of real samples, with no reordering pass.
 *
 * The first pass takes 16 or 32 samples from across the frame and leaves each of their frequencies
 * in a block of its own. The middle pass splits every block in place into 4 or 8 blocks of finer
 * frequencies, and the last pass each of those into 8 bins. Half of the spectrum mirrors the other
 * half, so only one block of each mirrored pair is kept. The lowest and the highest frequency are
 * real, and share block 0.
 *
 * A butterfly's inputs count from its middle, -4 to 3, so that one twiddle serves two of them.
 * That moves time zero to HVT_FFT_ORIGIN. Twiddles are Q31, so the middle and last pass halve. */
#include "dsp/hvt_fft.h"

#include "dsp/hvt_crc.h"
#include "dsp/hvt_dft.h"
#include "generated/hvt_fft_tables.h"

#define HOPS (HVT_FRAME_LENGTH / HVT_HOP)
#define FIRST_RADIX HVT_FFT_FIRST_RADIX
#define RADIX HVT_FFT_MIDDLE_RADIX
#define COLUMNS (HVT_FRAME_LENGTH / FIRST_RADIX)
#define STRIDE (COLUMNS / RADIX)
#define GROUP (RADIX / 2)
#define ZONE HVT_FFT_ZONE_BINS

/* Loads and stores reach 2 KB either way from one register. */
#define ZONES_IN_REACH (HVT_FRAME_LENGTH < 2048 ? 4 : 2)

/* How far each pass is unrolled: as far as it pays, and as the flash allows for `field`. */
#if HVT_FRAME_LENGTH == 512
#define FIRST_COLUMNS_AT_ONCE 4
#define MIDDLE_COLUMNS_AT_ONCE 8
#define LAST_GROUPS_AT_ONCE 4
#elif HVT_FRAME_LENGTH == 1024
#define FIRST_COLUMNS_AT_ONCE 2
#define MIDDLE_COLUMNS_AT_ONCE 1
#define LAST_GROUPS_AT_ONCE 1
#else
#define FIRST_COLUMNS_AT_ONCE 2
#define MIDDLE_COLUMNS_AT_ONCE 8
#define LAST_GROUPS_AT_ONCE 1
#endif

/* What a butterfly reads: a complex block, or one of the two real ones that block 0 holds. */
typedef enum { COMPLEX, LOWEST_FREQUENCY, HIGHEST_FREQUENCY } content;

typedef struct {
    const hvt_complex *middle;
    int stride;
    const hvt_complex *twiddles_q31;
    content holds;
    int shift; /* scales an input as the twiddles do: 1 if they are Q31 */
} inputs;

/* An input, shifted down and turned by `place` times its block's angle. */
HVT_INLINE hvt_complex input(inputs in, int place) {
    hvt_complex a = in.middle[place * in.stride];
    if (in.holds != COMPLEX) {
        a = (hvt_complex){in.holds == LOWEST_FREQUENCY ? a.re : a.im, 0};
    }
    if (place == 0 || in.holds == LOWEST_FREQUENCY) {
        return (hvt_complex){a.re >> in.shift, a.im >> in.shift};
    }
    hvt_complex by_q31 = in.twiddles_q31[(place < 0 ? -place : place) - 1];
    int sign = place < 0 ? -1 : 1;
    if (in.holds == HIGHEST_FREQUENCY) {
        return (hvt_complex){hvt_multiply_high(a.re, by_q31.re),
                             sign * hvt_multiply_high(a.re, by_q31.im)};
    }
    int32_t re = hvt_multiply_high(a.re, by_q31.re) - sign * hvt_multiply_high(a.im, by_q31.im);
    int32_t im = hvt_multiply_high(a.im, by_q31.re) + sign * hvt_multiply_high(a.re, by_q31.im);
    return (hvt_complex){re, im};
}

/* Place 0 needs the fewest registers, and so is read last of all. */
HVT_INLINE void dft4_of_places(inputs in, int a, int b, int c, int d, hvt_complex out[4]) {
    hvt_complex second = input(in, b), fourth = input(in, d);
    hvt_complex third = input(in, c), first = input(in, a);
    dft4(first, second, third, fourth, out);
}

HVT_INLINE void butterfly(int radix, inputs in, hvt_complex out[8]) {
    if (radix == 4) {
        dft4_of_places(in, 0, 1, -2, -1, out);
        return;
    }
    hvt_complex even[4], odd[4];
    dft4_of_places(in, 1, 3, -3, -1, odd);
    dft4_of_places(in, 0, 2, -4, -2, even);
    dft8(even, odd, out);
}

/* Where a column of the first pass starts in each hop of the frame. Products round down, and that
 * bias would add up in the lowest bins. So every other column negates what it turns, and negates it
 * back afterwards, which rounds up. */
typedef struct {
    const int32_t *hops[HOPS];
    int sign;
} column_samples;

HVT_INLINE int32_t difference(int sign, uint32_t a, uint32_t b) {
    return (int32_t)(sign > 0 ? a - b : b - a);
}

/* Sample `n` of those that a column takes from across the frame. */
HVT_INLINE uint32_t sample(column_samples in, int n) {
    return (uint32_t)in.hops[n * COLUMNS / HVT_HOP][n * COLUMNS % HVT_HOP];
}

/* A column of 32 is folded in two: sums give the even frequencies, and differences the odd. */
HVT_INLINE uint32_t folded(column_samples in, int n) {
    return FIRST_RADIX == 32 ? sample(in, n) + sample(in, n + 16) : sample(in, n);
}

/* Sums are unsigned because DC may wrap them. It cancels in each difference, and so need be taken
 * from frequency 0 alone. Leaves the frequencies 0 and 8, 4, 2, 10, 1, 5, 9 and 13. */
HVT_INLINE void real_dft16(column_samples in, uint32_t dc, hvt_complex *out) {
    hvt_complex odd_in[4], odd[4];
    int32_t twice_odd_in[4];
    uint32_t sums[4];
    HVT_UNROLL(4)
    for (int n = 0; n < 4; n++) {
        uint32_t a = folded(in, n), c = folded(in, n + 8);
        uint32_t b = folded(in, n + 4), d = folded(in, n + 12);
        int sign = n == 0 ? 1 : in.sign;
        odd_in[n] = (hvt_complex){difference(sign, a, c), difference(sign, b, d)};
        twice_odd_in[n] = difference(n % 2 ? in.sign : 1, a + c, b + d);
        sums[n] = (a + c) + (b + d);
    }
    out[1 * COLUMNS] = (hvt_complex){(int32_t)(sums[0] - sums[2]), (int32_t)(sums[1] - sums[3])};
    uint32_t first = sums[0] + sums[2], second = sums[1] + sums[3];
    out[0 * COLUMNS] = (hvt_complex){(int32_t)(first + second - dc), (int32_t)(first - second)};

    hvt_complex straight = {twice_odd_in[0], twice_odd_in[2]};
    hvt_complex turned = eighth_turn((hvt_complex){twice_odd_in[1], twice_odd_in[3]});
    out[2 * COLUMNS] = add(straight, times(in.sign, turned));
    out[3 * COLUMNS] = subtract(straight, times(in.sign, turned));

    signed_dft4(in.sign, odd_in[0], small_turn(odd_in[1], 2), eighth_turn(odd_in[2]),
                quarter_turn(small_turn(odd_in[3], -2)), odd);
    HVT_UNROLL(4)
    for (size_t k = 0; k < 4; k++) {
        out[(4 + k) * COLUMNS] = odd[k];
    }
}

/* Two differences as one complex number, turned by n 32nds of a circle. */
HVT_INLINE hvt_complex odd_input(column_samples in, int n) {
    int sign = n == 0 ? 1 : in.sign;
    hvt_complex a = {difference(sign, sample(in, n), sample(in, n + 16)),
                     difference(sign, sample(in, n + 8), sample(in, n + 24))};
    if (n > 4) {
        return small_turn(quarter_turn(a), n - 8);
    }
    return n == 4 ? eighth_turn(a) : n == 0 ? a : small_turn(a, n);
}

/* Leaves the frequencies 1, 5, 9 and so on to 29. */
HVT_INLINE void odd_half_of_dft32(column_samples in, hvt_complex *out) {
    hvt_complex halves[2][4], whole[8];
    HVT_UNROLL(2)
    for (int n = 1; n >= 0; n--) {
        hvt_complex b = odd_input(in, n + 2), d = odd_input(in, n + 6);
        hvt_complex c = odd_input(in, n + 4), a = odd_input(in, n);
        signed_dft4(n == 0 ? in.sign : 1, a, b, c, d, halves[n]);
    }
    dft8(halves[0], halves[1], whole);
    HVT_UNROLL(8)
    for (size_t k = 0; k < 8; k++) {
        out[k * COLUMNS] = whole[in.sign > 0 ? k : k ^ 4];
    }
}

/* Fills the first or the second eight blocks. All 16 at once would not fit the registers. */
HVT_INLINE void fill_blocks(const hvt_frame *frame, hvt_complex *work, size_t first_block) {
    column_samples in;
    HVT_UNROLL(4)
    for (size_t hop = 0; hop < HOPS; hop++) {
        in.hops[hop] = frame->ring + (frame->start + hop * HVT_HOP) % HVT_FRAME_LENGTH;
    }
    uint32_t dc = FIRST_RADIX * (uint32_t)(frame->middle_q31 >> frame->ring_shift);
    hvt_complex *centre = work + (first_block + 4) * COLUMNS, *end = centre + COLUMNS;
    HVT_OPAQUE(centre);
    HVT_OPAQUE(end);
    do {
        HVT_UNROLL(FIRST_COLUMNS_AT_ONCE)
        for (size_t column = 0; column < FIRST_COLUMNS_AT_ONCE; column++) {
            in.sign = column % 2 ? -1 : 1;
            if (first_block == 0) {
                real_dft16(in, dc, centre - 4 * COLUMNS);
            } else {
                odd_half_of_dft32(in, centre - 4 * COLUMNS);
            }
            centre++;
            HVT_UNROLL(4)
            for (size_t hop = 0; hop < HOPS; hop++) {
                in.hops[hop]++;
            }
        }
        HVT_OPAQUE(centre);
    } while (centre != end);
}

HVT_NOINLINE void first_pass(const hvt_frame *frame, hvt_complex *work) {
    fill_blocks(frame, work, 0);
    if (FIRST_RADIX == 32) {
        fill_blocks(frame, work, 8);
    }
}

/* The new block 0 again holds two real frequencies, and no mirror image is computed. */
HVT_INLINE void split_real_block(hvt_complex *work, const hvt_complex *twiddles_q31, int shift) {
    for (hvt_complex *column = work; column != work + STRIDE; column++) {
        const hvt_complex *middle = column + RADIX / 2 * STRIDE;
        hvt_complex low[8], high[8];
        butterfly(RADIX, (inputs){middle, STRIDE, NULL, LOWEST_FREQUENCY, shift}, low);
        butterfly(RADIX, (inputs){middle, STRIDE, twiddles_q31, HIGHEST_FREQUENCY, shift}, high);
        low[0].im = low[RADIX / 2].re;
        HVT_UNROLL(4)
        for (int k = 0; k < RADIX / 2; k++) {
            column[k * STRIDE] = low[k];
            column[(RADIX / 2 + k) * STRIDE] = high[k];
        }
    }
}

HVT_INLINE void split_block(hvt_complex *block, const hvt_complex *twiddles_q31, int shift) {
    HVT_UNROLL(MIDDLE_COLUMNS_AT_ONCE)
    for (int column = 0; column < STRIDE; column++) {
        hvt_complex out[8];
        const hvt_complex *middle = block + column + RADIX / 2 * STRIDE;
        butterfly(RADIX, (inputs){middle, STRIDE, twiddles_q31, COMPLEX, shift}, out);
        HVT_UNROLL(8)
        for (int k = 0; k < RADIX; k++) {
            block[column + k * STRIDE] = out[k];
        }
    }
}

HVT_INLINE void shift_twiddles(size_t block, int shift, hvt_complex shifted[RADIX / 2]) {
    HVT_UNROLL(4)
    for (size_t k = 0; k < RADIX / 2; k++) {
        hvt_complex twiddle_q31 = hvt_middle_twiddles_q31[block][k];
        shifted[k] = (hvt_complex){twiddle_q31.re >> shift, twiddle_q31.im >> shift};
    }
}

/* Smaller twiddles scale the frame down, at no cost for each sample. */
HVT_NOINLINE void middle_pass(hvt_complex *work, int shift) {
    hvt_complex twiddles[RADIX / 2];
    shift_twiddles(0, shift, twiddles);
    split_real_block(work, twiddles, 1 + shift);
    for (size_t block = 1; block < FIRST_RADIX / 2; block++) {
        shift_twiddles(block, shift, twiddles);
        split_block(work + block * COLUMNS, twiddles, 1 + shift);
    }
}

/* Where one frequency lies in the zones. A register points between the zones that it serves. */
typedef struct {
    hvt_complex *first[4 / ZONES_IN_REACH];
} zone_places;

HVT_INLINE zone_places places_of(hvt_complex *bin) {
    zone_places places = {{NULL}};
    HVT_OPAQUE(bin);
    HVT_UNROLL(2)
    for (int zone = 0; zone < HVT_FFT_ZONE_COUNT; zone += ZONES_IN_REACH) {
        int between = (hvt_min(ZONES_IN_REACH, HVT_FFT_ZONE_COUNT - zone) - 1) * ZONE / 2;
        hvt_complex *held = bin + zone * ZONE + between;
        HVT_OPAQUE(held);
        places.first[zone / ZONES_IN_REACH] = held - between;
    }
    return places;
}

/* The block's frequency is `step` above that of `direct`. The compiler drops the arithmetic of the
 * outputs that no zone takes. */
HVT_INLINE void finish_block(inputs in, zone_places direct, zone_places mirrored, int step) {
    hvt_complex out[8];
    butterfly(8, in, out);
    HVT_UNROLL(4)
    for (int zone = 0; zone < HVT_FFT_ZONE_COUNT; zone++) {
        if (in.holds != LOWEST_FREQUENCY) {
            direct.first[zone / ZONES_IN_REACH][zone % ZONES_IN_REACH * ZONE + step] = out[zone];
        }
        if (in.holds != HIGHEST_FREQUENCY) {
            mirrored.first[zone / ZONES_IN_REACH][zone % ZONES_IN_REACH * ZONE - step] =
                conjugate(out[7 - zone]);
        }
    }
}

/* In a group of blocks the frequencies rise in steps of FIRST_RADIX. Block 0 is real, and done. */
HVT_INLINE void finish_group(const hvt_complex *blocks, const hvt_complex twiddles_q31[GROUP][4],
                             size_t frequency, hvt_complex *bins) {
    zone_places direct = places_of(bins + frequency), mirrored = places_of(bins + ZONE - frequency);
    HVT_UNROLL(4)
    for (int k = 0; k < GROUP; k++) {
        if (k == 0 && HVT_RARELY(frequency == 0)) {
            continue;
        }
        inputs in = {blocks + 8 * k + 4, 1, twiddles_q31[k], COMPLEX, 1};
        finish_block(in, direct, mirrored, k * FIRST_RADIX);
    }
}

HVT_NOINLINE void last_pass(hvt_spectrum *spectrum) {
    const hvt_complex *blocks = spectrum->work;
    hvt_complex *const bins = spectrum->bins;
    const hvt_complex(*twiddles_q31)[4] = hvt_last_twiddles_q31;
    zone_places halfway = places_of(bins + ZONE / 2);
    finish_block((inputs){blocks + 4, 1, NULL, LOWEST_FREQUENCY, 1}, halfway, halfway, -ZONE / 2);
    finish_block((inputs){blocks + 4, 1, *twiddles_q31, HIGHEST_FREQUENCY, 1}, halfway, halfway, 0);
    const uint16_t *frequencies = hvt_last_frequencies;
    const uint16_t *end = frequencies + HVT_LENGTH(hvt_last_frequencies);
    HVT_OPAQUE(end);
    do {
        HVT_OPAQUE(blocks);
        HVT_OPAQUE(twiddles_q31);
        HVT_OPAQUE(frequencies);
        HVT_UNROLL(LAST_GROUPS_AT_ONCE)
        for (int group = 0; group < LAST_GROUPS_AT_ONCE; group++) {
            finish_group(blocks, twiddles_q31, *frequencies++, bins);
            blocks += 8 * GROUP;
            twiddles_q31 += GROUP;
        }
    } while (frequencies != end);
}

void hvt_fft(const hvt_frame *frame, int shift, hvt_spectrum *spectrum) {
    first_pass(frame, spectrum->work);
    middle_pass(spectrum->work, shift - frame->ring_shift);
    last_pass(spectrum);
}

uint32_t hvt_fft_checksum(uint32_t crc) {
    crc = hvt_crc32(crc, hvt_middle_twiddles_q31, sizeof hvt_middle_twiddles_q31);
    crc = hvt_crc32(crc, hvt_last_frequencies, sizeof hvt_last_frequencies);
    return hvt_crc32(crc, hvt_last_twiddles_q31, sizeof hvt_last_twiddles_q31);
}
