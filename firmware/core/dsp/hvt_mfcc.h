/* Pools a clip's bands over its frames, and turns them into the model's features. */
#ifndef HVT_MFCC_H
#define HVT_MFCC_H

#include <stddef.h>
#include <stdint.h>

#include "generated/hvt_model.h"

void hvt_mfcc_start(void);

/* Takes what hvt_mel_bands gave for each frame in turn. */
void hvt_mfcc_add(size_t frame, const int32_t bands_q16[HVT_BAND_COUNT], int32_t floor_q16);

void hvt_mfcc_finish(int32_t features_q16[HVT_FEATURE_COUNT],
                     int32_t mean_bands_q16[HVT_BAND_COUNT]);

uint32_t hvt_mfcc_checksum(uint32_t crc);

#endif
