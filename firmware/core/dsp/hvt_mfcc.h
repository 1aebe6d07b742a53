/* MFCC of a whole clip: its mel bands are pooled over the frames, and then go through the DCT. */
#ifndef HVT_MFCC_H
#define HVT_MFCC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "dsp/hvt_fixed.h"
#include "generated/hvt_front_end.h"

/* In the order of POOLINGS in Python. */
typedef enum { HVT_MEAN, HVT_DELTA, HVT_DELTA2, HVT_MAX, HVT_POOLING_COUNT } hvt_pooling;
#define HVT_DELTA_COUNT 2

/* A DCT row is symmetric or antisymmetric, so its first half says all. */
#define HVT_HALF_ROW ((HVT_BAND_COUNT + 1) / 2)

/* Each band's totals over the frames so far. */
typedef struct {
    int32_t sums_q16[HVT_BAND_COUNT];
    int32_t maxima_q16[HVT_BAND_COUNT];
    int64_t deltas_q47[HVT_DELTA_COUNT][HVT_BAND_COUNT];
    bool wants_max;
    const int32_t *delta_weights_q31;
} hvt_mfcc_pools;

/* The bands after pooling, folded about their middle: the sums of mirrored bands, which the even
 * rows of the DCT take, and their differences, which the odd rows take. */
typedef struct {
    int32_t halves_q21[HVT_POOLING_COUNT][2][HVT_HALF_ROW];
} hvt_folded_bands;

/* The mean is always pooled. `delta_weights_q31` holds each frame's weight in the delta and then in
 * the delta-delta, or is NULL if neither is wanted. */
void hvt_mfcc_start(hvt_mfcc_pools *pools, bool wants_max, const int32_t *delta_weights_q31);

/* Takes what hvt_mel_bands gave for each frame in turn, and raises the bands to the floor. */
void hvt_mfcc_add(hvt_mfcc_pools *pools, size_t frame, int32_t bands_q16[HVT_BAND_COUNT],
                  int32_t floor_q16);

/* Fills in only the poolings that were wanted. */
void hvt_mfcc_finish(const hvt_mfcc_pools *pools, hvt_folded_bands *folded,
                     int32_t mean_bands_q16[HVT_BAND_COUNT]);

/* One coefficient, from one half of one pooling and the first half of the coefficient's row. */
HVT_INLINE int32_t hvt_mfcc_q16(const int32_t *half_q21, const int32_t *row_q31) {
    int32_t sum_q20 = HVT_HALF_ROW / 2; /* each product loses half a step on average */
    HVT_UNROLL(32)
    for (size_t band = 0; band < HVT_HALF_ROW; band++) {
        sum_q20 += hvt_multiply_high(half_q21[band], row_q31[band]);
    }
    return (sum_q20 + 8) >> 4;
}

#endif
