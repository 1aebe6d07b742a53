/* One frame of samples to its mel bands in dB. */
#ifndef HVT_MEL_H
#define HVT_MEL_H

#include <stdint.h>

#include "dsp/hvt_fft.h"
#include "generated/hvt_front_end.h"

/* Returns the frame's floor: a band that is weaker counts as that. */
int32_t hvt_mel_bands(const hvt_frame *frame, hvt_spectrum *spectrum,
                      int32_t bands_q16[HVT_BAND_COUNT]);

/* 10 log10(power * 2^gain_bits), for a power under 2^63. One that lies far below the floors may
 * give any value under them. */
int32_t hvt_decibels_q16(uint64_t power, int gain_bits);

uint32_t hvt_mel_checksum(uint32_t crc);

#endif
