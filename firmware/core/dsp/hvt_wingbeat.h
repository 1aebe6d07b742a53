/* The wingbeat profile: for each pitch, how likely it is that a flight in the clip had that pitch.
 * It exists only where HVT_HAS_WINGBEAT is 1, as for the `field` front end. */
#ifndef HVT_WINGBEAT_H
#define HVT_WINGBEAT_H

#include <stddef.h>
#include <stdint.h>

#include "dsp/hvt_fft.h"

/* A flight that goes by within the second; and one that stays, as in hovering or fanning. */
enum { HVT_PASSING, HVT_STEADY, HVT_WINGBEAT_OUTPUTS };

#if HVT_HAS_WINGBEAT

/* A clip's spectra. The profile needs them all, because each is compared with their mean. */
typedef struct {
    int16_t pairs_q8[HVT_WINGBEAT_PAIRS][HVT_SPECTRA_BINS]; /* dB of two frames' power */
    /* The first frame of a pair waits here for the second. */
    uint64_t powers[HVT_SPECTRA_BINS];
    int gain_bits;
    int32_t floor_q16;
} hvt_wingbeat_spectra;

/* The network's values are Q11 and never negative. Each pitch has a row, and a row of zeros lies on
 * either side, so that a pitch and its two neighbours are one run of memory. */
#define HVT_PADDED_PITCHES (HVT_PITCH_COUNT + 2)
#define HVT_SUMMARY_WIDTH (2 * HVT_MOTION_WIDTH + HVT_STEADY_WIDTH)

/* The contrast along the grid of frequencies, and then the novelty. */
typedef struct {
    uint16_t values_q11[2 * HVT_GRID_POINTS];
} hvt_wingbeat_maps;

/* The network's totals over the pairs so far. */
typedef struct {
    uint16_t harmonics_q11[2][HVT_PADDED_PITCHES * HVT_HARMONICS_WIDTH]; /* of the last two pairs */
    uint16_t summaries_q11[HVT_PADDED_PITCHES * HVT_SUMMARY_WIDTH];
    uint32_t motion_sums_q11[HVT_PITCH_COUNT * HVT_MOTION_WIDTH];
} hvt_wingbeat_totals;

typedef struct {
    int16_t mean_q8[HVT_SPECTRA_BINS];
    uint16_t capped_q8[HVT_SPECTRA_BINS][2];
    hvt_wingbeat_maps maps;
    hvt_wingbeat_totals totals;
} hvt_wingbeat_scratch;

typedef uint16_t hvt_wingbeat_row_q15[HVT_PITCH_COUNT];

/* Takes each frame in turn, with the spectrum and the floor that hvt_mel_bands left. */
void hvt_wingbeat_add(hvt_wingbeat_spectra *spectra, size_t frame, const hvt_spectrum *spectrum,
                      int32_t floor_q16);

/* Needs all the frames. Fills a row for each output, with values from 0 to 1. */
void hvt_wingbeat_finish(const hvt_wingbeat_spectra *spectra, hvt_wingbeat_scratch *scratch,
                         hvt_wingbeat_row_q15 *profile);

/* The pitch of a step of the profile, from 0 to HVT_PITCH_COUNT - 1. */
uint32_t hvt_pitch_hz_q8(size_t step);

/* Where a pitch lies among the steps. One beyond them counts as the first or the last. */
int32_t hvt_pitch_place_q15(uint32_t hz_q4);

/* A row's value at any place, by linear interpolation. It is zero beyond the row. */
int32_t hvt_wingbeat_at_q16(const uint16_t *row_q15, int32_t place_q15);

uint32_t hvt_wingbeat_checksum(void);

#endif
#endif
