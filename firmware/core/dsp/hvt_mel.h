/* One frame of samples to its mel bands in dB. */
#ifndef HVT_MEL_H
#define HVT_MEL_H

#include <stdint.h>

#include "dsp/hvt_fft.h"
#include "generated/hvt_front_end.h"

/* Returns the frame's floor: a band that is weaker counts as that. */
int32_t hvt_mel_bands(const hvt_frame *frame, hvt_spectrum *spectrum,
                      int32_t bands_q16[HVT_BAND_COUNT]);

/* Gives 10 log10(power * 2^gain_bits) for each power, which must be under 2^63, but no less than
 * the floor. That must be at least the one that hvt_mel_bands returned. */
void hvt_decibels_q8(const uint64_t *powers, size_t count, int gain_bits, int32_t floor_q16,
                     int16_t *levels_q8);

uint32_t hvt_mel_checksum(uint32_t crc);

#endif
