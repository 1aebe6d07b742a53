#include "dsp/hvt_mel.h"

#include "dsp/hvt_crc.h"
#include "dsp/hvt_fft.h"
#include "dsp/hvt_fixed.h"
#include "generated/hvt_mel_tables.h"

#define DB_PER_BIT_Q16 197283
#define OCTAVE_STEP_BITS 9

/* Bins are this many bits above full scale 1: samples are Q31, and the window has a gain of 4. */
#define BIN_BITS (31 + 2 - HVT_FFT_HALVINGS)

#define LOW_SHIFT HVT_MEL_TOTAL_SHIFT
#define MOMENT_BITS (HVT_MEL_MOMENT_SHIFT - HVT_MEL_TOTAL_SHIFT)

/* high * 2^32 + low * 2^LOW_SHIFT. RISC-V has no carry flag, so the words add up apart, and the low
 * one gives up its last bits to make room for carries of either sign. */
typedef struct {
    uint32_t high;
    uint32_t low;
} energy;

/* The columns of hvt_mel_spans. */
enum { BYTES, WEIGHT_Q32, SLOPE_Q32, SPAN_WORDS };

/* The sum of some bins' powers, and the sum of its running values. The low word of that one gives
 * up MOMENT_BITS more. */
typedef struct {
    energy total;
    energy moment;
} power_sums;

/* Handed around so that the loop over the bands can keep them in registers. */
typedef struct {
    const uint8_t *leading_one_places;
    const int32_t *octave_db_q16;
} log_tables;

#define LOG_TABLES ((log_tables){hvt_leading_one_places, hvt_octave_db_q16})

HVT_INLINE void add_square(energy *sum, int32_t value) {
    sum->high += (uint32_t)hvt_multiply_high(value, value);
    sum->low += ((uint32_t)value * (uint32_t)value) >> LOW_SHIFT;
}

HVT_INLINE energy weighted(energy sum, uint32_t weight_q32, int extra_bits) {
    uint32_t low = (uint32_t)hvt_fraction_of(sum.low, weight_q32) << extra_bits;
    return (energy){(uint32_t)hvt_fraction_of(sum.high, weight_q32),
                    low + ((sum.high * weight_q32) >> LOW_SHIFT)};
}

/* Returns 10 log10(sum * 2^gain_bits). A sum under 2^16 lies far below the floors, and rounding may
 * even have made it negative. */
HVT_INLINE int32_t decibels_q16(log_tables logs, energy sum, int gain_bits) {
    int32_t high = (int32_t)sum.high + ((int32_t)sum.low >> (32 - LOW_SHIFT));
    uint32_t mantissa = (uint32_t)high;
    int32_t exponent = 64 + gain_bits;
    if (high < 1 << 16) {
        mantissa = (sum.high << 16) + (uint32_t)((int32_t)sum.low >> (16 - LOW_SHIFT));
        exponent -= 16;
        if (HVT_RARELY(high <= 0)) {
            if (high < 0 || mantissa == 0) {
                return HVT_ABSOLUTE_FLOOR_Q16;
            }
            mantissa = sum.low << LOW_SHIFT;
            exponent -= 16;
        }
    }
    uint32_t top = mantissa >> 24;
    if (top == 0) {
        top = mantissa >> 16;
        mantissa <<= 8;
        exponent -= 8;
        HVT_OPAQUE(exponent);
    }
    int shift = logs.leading_one_places[top];
    uint32_t fraction_q32 = mantissa << shift;
    return (exponent - shift) * DB_PER_BIT_Q16 +
           logs.octave_db_q16[fraction_q32 >> (32 - OCTAVE_STEP_BITS)];
}

/* Up to four running values of a low word fit one word, and so share a shift. */
HVT_INLINE void add_bins(power_sums *sums, hvt_bin_reader *reader, int count) {
    uint32_t lows = 0;
    HVT_UNROLL(4)
    for (int i = 0; i < count; i++) {
        hvt_complex bin = hvt_read_windowed(reader);
        sums->moment.high += sums->total.high;
        lows += sums->total.low;
        add_square(&sums->total, bin.re);
        add_square(&sums->total, bin.im);
    }
    sums->moment.low += lows >> MOMENT_BITS;
}

/* Between two corners one triangle rises as the one before it falls, and their weights add up to
 * 1. The weights lie on a line, so a sum of running sums stands in for a product at each bin. */
HVT_INLINE void weigh_span(const uint32_t span[SPAN_WORDS], hvt_bin_reader *reader, energy *falling,
                           energy *rising) {
    power_sums sums = {0};
    const hvt_complex *end = (const void *)((const char *)reader->next + span[BYTES]);
    /* Each remainder has its own code, in which the sums are known to start from zero. */
    if (span[BYTES] & sizeof(hvt_complex)) {
        if (span[BYTES] & 2 * sizeof(hvt_complex)) {
            add_bins(&sums, reader, 3);
        } else {
            add_bins(&sums, reader, 1);
        }
    } else if (span[BYTES] & 2 * sizeof(hvt_complex)) {
        add_bins(&sums, reader, 2);
    }
    while (reader->next != end) {
        add_bins(&sums, reader, 4);
    }
    energy flat = weighted(sums.total, span[WEIGHT_Q32], 0);
    energy tilt = weighted(sums.moment, span[SLOPE_Q32], MOMENT_BITS);
    *rising = (energy){flat.high - tilt.high, flat.low - tilt.low};
    falling->high += sums.total.high - rising->high;
    falling->low += sums.total.low - rising->low;
}

/* Returns the strongest band. */
HVT_NOINLINE int32_t weigh_bins(const hvt_complex *bins, int gain_bits, int32_t *bands_q16) {
    log_tables logs = LOG_TABLES;
    HVT_OPAQUE(logs.leading_one_places);
    HVT_OPAQUE(logs.octave_db_q16);
    hvt_bin_reader reader = hvt_reader_at(bins + HVT_MEL_FIRST_BIN);
    energy sum = {0, 0}, next_sum;
    weigh_span(hvt_mel_spans[0], &reader, &sum, &next_sum);
    int32_t strongest_q16 = INT32_MIN;
    const uint32_t (*span)[SPAN_WORDS] = hvt_mel_spans + 1;
    HVT_UNROLL(2)
    for (size_t band = 0; band < HVT_BAND_COUNT; band++) {
        HVT_OPAQUE(span);
        HVT_OPAQUE(bands_q16);
        sum = next_sum;
        weigh_span(*span++, &reader, &sum, &next_sum);
        *bands_q16 = decibels_q16(logs, sum, gain_bits);
        strongest_q16 = hvt_max(strongest_q16, *bands_q16++);
    }
    return strongest_q16;
}

int32_t hvt_mel_bands(const hvt_frame *frame, hvt_spectrum *spectrum,
                      int32_t bands_q16[HVT_BAND_COUNT]) {
    int shift = frame->ring_shift;
    while (frame->swing_q31 >> shift > HVT_FFT_INPUT_LIMIT) {
        shift++;
    }
    hvt_fft(frame, shift, spectrum);
    spectrum->gain_bits = 2 * (shift - BIN_BITS);
    int32_t strongest_q16 = weigh_bins(spectrum->bins, spectrum->gain_bits, bands_q16);
    energy swing_squared = {0, 0};
    add_square(&swing_squared, frame->swing_q31);
    int32_t floor_q16 = hvt_max(strongest_q16 + HVT_RELATIVE_FLOOR_Q16,
                                decibels_q16(LOG_TABLES, swing_squared, 0) + HVT_SWING_FLOOR_Q16);
    return hvt_max(floor_q16, HVT_ABSOLUTE_FLOOR_Q16);
}

void hvt_decibels_q8(const uint64_t *powers, size_t count, int gain_bits, int32_t floor_q16,
                     int16_t *levels_q8) {
    for (const uint64_t *end = powers + count; powers != end; powers++) {
        const energy sum = {(uint32_t)(*powers >> 32), (uint32_t)*powers >> LOW_SHIFT};
        const int32_t level_q16 = hvt_max(decibels_q16(LOG_TABLES, sum, gain_bits), floor_q16);
        *levels_q8++ = (int16_t)((level_q16 + 128) >> 8);
    }
}

uint32_t hvt_mel_checksum(uint32_t crc) {
    crc = hvt_crc32(crc, hvt_mel_spans, sizeof hvt_mel_spans);
    crc = hvt_crc32(crc, hvt_leading_one_places, sizeof hvt_leading_one_places);
    return hvt_crc32(crc, hvt_octave_db_q16, sizeof hvt_octave_db_q16);
}
