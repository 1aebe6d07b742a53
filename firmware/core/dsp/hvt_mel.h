/* One frame of samples to its mel bands in dB. */
#ifndef HVT_MEL_H
#define HVT_MEL_H

#include <stdint.h>

#include "dsp/hvt_fft.h"
#include "generated/hvt_front_end.h"

/* Returns the frame's floor: a band that is weaker counts as that. */
int32_t hvt_mel_bands(const hvt_frame *frame, hvt_spectrum *spectrum,
                      int32_t bands_q16[HVT_BAND_COUNT]);

uint32_t hvt_mel_checksum(uint32_t crc);

#endif
