/* From each frame's spectrum to the maps that the wingbeat network reads. */
#include "dsp/hvt_wingbeat.h"

#if HVT_HAS_WINGBEAT

#include "dsp/hvt_crc.h"
#include "dsp/hvt_mel.h"
#include "dsp/hvt_wingbeat_network.h"
#include "generated/hvt_wingbeat_tables.h"

#define BINS HVT_SPECTRA_BINS
#define REACH (HVT_CONTRAST_BINS / 2)
#define GRID_WEIGHT_BITS 15

/* The columns of `capped_q8`, and those of hvt_grid_spans. */
enum { CONTRAST, NOVELTY };
enum { FIRST_BIN, BIN_COUNT };

HVT_INLINE uint64_t next_power(hvt_bin_reader *reader) {
    const hvt_complex bin = hvt_read_windowed(reader);
    return hvt_square(bin.re) + hvt_square(bin.im);
}

void hvt_wingbeat_add(hvt_wingbeat_spectra *spectra, size_t frame, const hvt_spectrum *spectrum,
                      int32_t floor_q16) {
    hvt_bin_reader reader = hvt_reader_at(spectrum->bins + HVT_WINGBEAT_FIRST_BIN);
    uint64_t *const powers = spectra->powers;
    if (frame % 2 == 0) {
        HVT_UNROLL(3)
        for (size_t bin = 0; bin < BINS; bin++) {
            powers[bin] = next_power(&reader);
        }
        spectra->gain_bits = spectrum->gain_bits;
        spectra->floor_q16 = floor_q16;
        return;
    }
    /* Each frame was scaled for itself, so the quieter one is brought to the other's scale. */
    const int gain_bits = hvt_max(spectra->gain_bits, spectrum->gain_bits);
    const int first_shift = gain_bits - spectra->gain_bits;
    const int second_shift = gain_bits - spectrum->gain_bits;
    if (first_shift == second_shift) {
        HVT_UNROLL(3)
        for (size_t bin = 0; bin < BINS; bin++) {
            powers[bin] += next_power(&reader);
        }
    } else {
        for (size_t bin = 0; bin < BINS; bin++) {
            powers[bin] = (powers[bin] >> first_shift) + (next_power(&reader) >> second_shift);
        }
    }
    hvt_decibels_q8(powers, BINS, gain_bits,
                    hvt_max(floor_q16, spectra->floor_q16) + HVT_WINGBEAT_FLOOR_RISE_Q16,
                    spectra->pairs_q8[frame / 2]);
}

HVT_INLINE uint16_t capped(int32_t value, int32_t cap) {
    if (HVT_RARELY(value > cap)) {
        value = cap;
        HVT_OPAQUE(value);
    }
    return (uint16_t)hvt_max(value, 0);
}

/* `sum_q8` is that of the `count` bins around this one. */
HVT_INLINE void cap_bin(hvt_wingbeat_scratch *scratch, size_t bin, int32_t level_q8,
                        int32_t raised_q8, int32_t sum_q8, int32_t count) {
    const int32_t excess_q8 = ((level_q8 + raised_q8) * count - sum_q8 + count / 2) / count;
    scratch->capped_q8[bin][CONTRAST] = capped(excess_q8, HVT_WINGBEAT_CAP_Q8 + raised_q8);
    scratch->capped_q8[bin][NOVELTY] =
        capped(level_q8 - scratch->mean_q8[bin], HVT_WINGBEAT_CAP_Q8);
}

/* Takes how far each bin stands above the mean of those around it, which are fewer at either end,
 * and above its own mean over the clip. The first is raised by `raised_q8`, and so is its cap. */
static void cap_spectrum(const int16_t *levels_q8, int32_t raised_q8,
                         hvt_wingbeat_scratch *scratch) {
    int32_t sum_q8 = 0;
    for (int bin = 0; bin < REACH; bin++) {
        sum_q8 += levels_q8[bin];
    }
    for (int bin = 0; bin <= REACH; bin++) {
        sum_q8 += levels_q8[bin + REACH];
        cap_bin(scratch, bin, levels_q8[bin], raised_q8, sum_q8, bin + REACH + 1);
    }
    for (int bin = REACH + 1; bin < BINS - REACH; bin++) {
        sum_q8 += levels_q8[bin + REACH] - levels_q8[bin - REACH - 1];
        cap_bin(scratch, bin, levels_q8[bin], raised_q8, sum_q8, HVT_CONTRAST_BINS);
    }
    for (int bin = BINS - REACH; bin < BINS; bin++) {
        sum_q8 -= levels_q8[bin - REACH - 1];
        cap_bin(scratch, bin, levels_q8[bin], raised_q8, sum_q8, BINS - bin + REACH);
    }
}

static void move_onto_grid(hvt_wingbeat_scratch *scratch) {
    const uint16_t *weight = hvt_grid_weights;
    for (size_t point = 0; point < HVT_GRID_POINTS; point++) {
        uint16_t (*bin_q8)[2] = scratch->capped_q8 + hvt_grid_spans[point][FIRST_BIN];
        const uint16_t *const end = weight + hvt_grid_spans[point][BIN_COUNT];
        uint32_t contrast = 1 << (GRID_WEIGHT_BITS - 1), novelty = contrast;
        do {
            contrast += (uint32_t)*weight * (*bin_q8)[CONTRAST];
            novelty += (uint32_t)*weight * (*bin_q8)[NOVELTY];
            bin_q8++;
        } while (++weight != end);
        scratch->maps.values_q11[point] = (uint16_t)(contrast >> GRID_WEIGHT_BITS);
        scratch->maps.values_q11[HVT_GRID_POINTS + point] = (uint16_t)(novelty >> GRID_WEIGHT_BITS);
    }
}

void hvt_wingbeat_finish(const hvt_wingbeat_spectra *spectra, hvt_wingbeat_scratch *scratch,
                         hvt_wingbeat_row_q15 *profile) {
    for (size_t bin = 0; bin < BINS; bin++) {
        int32_t sum_q8 = 0;
        HVT_UNROLL(HVT_WINGBEAT_PAIRS)
        for (size_t pair = 0; pair < HVT_WINGBEAT_PAIRS; pair++) {
            sum_q8 += spectra->pairs_q8[pair][bin];
        }
        scratch->mean_q8[bin] =
            (int16_t)((hvt_multiply_high_unsigned(2 * sum_q8, UINT32_MAX / HVT_WINGBEAT_PAIRS) +
                       1) >>
                      1);
    }
    cap_spectrum(scratch->mean_q8, HVT_WINGBEAT_CAP_Q8, scratch);
    move_onto_grid(scratch);
    hvt_wingbeat_network_start(&scratch->totals, &scratch->maps);
    for (size_t pair = 0; pair < HVT_WINGBEAT_PAIRS; pair++) {
        cap_spectrum(spectra->pairs_q8[pair], 0, scratch);
        move_onto_grid(scratch);
        hvt_wingbeat_network_add(&scratch->totals, pair, &scratch->maps);
    }
    hvt_wingbeat_network_finish(&scratch->totals, profile);
}

uint32_t hvt_pitch_hz_q8(size_t step) {
    return (hvt_pitches_hz_q12[step] + 8) >> 4;
}

int32_t hvt_pitch_place_q15(uint32_t hz_q4) {
    const uint32_t hz_q12 = hz_q4 < 1 << 20 ? hz_q4 << 8 : UINT32_MAX;
    if (hz_q12 <= hvt_pitches_hz_q12[0]) {
        return 0;
    }
    for (uint32_t step = 0; step + 1 < HVT_PITCH_COUNT; step++) {
        const uint32_t low = hvt_pitches_hz_q12[step], high = hvt_pitches_hz_q12[step + 1];
        if (hz_q12 < high) {
            return (int32_t)((step << 15) + ((hz_q12 - low) << 15) / (high - low));
        }
    }
    return (HVT_PITCH_COUNT - 1) << 15;
}

static int32_t value_or_zero(const uint16_t *row_q15, int32_t step) {
    return step >= 0 && step < HVT_PITCH_COUNT ? row_q15[step] : 0;
}

int32_t hvt_wingbeat_at_q16(const uint16_t *row_q15, int32_t place_q15) {
    const int32_t step = place_q15 >> 15, share_q15 = place_q15 & 0x7FFF;
    const int32_t low_q15 = value_or_zero(row_q15, step);
    const int32_t rise_q15 = value_or_zero(row_q15, step + 1) - low_q15;
    return 2 * low_q15 + ((rise_q15 * share_q15 + (1 << 13)) >> 14);
}

uint32_t hvt_wingbeat_checksum(void) {
    static const int32_t constants[] = {HVT_WINGBEAT_CONSTANTS};
    uint32_t crc = hvt_crc32(0, constants, sizeof constants);
    crc = hvt_crc32(crc, hvt_pitches_hz_q12, sizeof hvt_pitches_hz_q12);
    crc = hvt_crc32(crc, hvt_grid_spans, sizeof hvt_grid_spans);
    return hvt_wingbeat_network_checksum(hvt_crc32(crc, hvt_grid_weights, sizeof hvt_grid_weights));
}

#endif
