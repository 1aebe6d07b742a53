/* The DCT is linear, so it is taken once for a clip, after pooling. */
#include "dsp/hvt_mfcc.h"

#include "dsp/hvt_crc.h"
#include "dsp/hvt_fixed.h"
#include "generated/hvt_mfcc_tables.h"

/* The order of the poolings in hvt_feature_poolings. Those that no feature uses have no place. */
enum { MEAN, MAX, FIRST_DELTA = MAX + HVT_USES_MAX, POOLING_COUNT = FIRST_DELTA + HVT_DELTA_COUNT };

#define HALF_ROW ((HVT_BAND_COUNT + 1) / 2)
#define ONE_OVER_FRAMES_Q32 (UINT32_MAX / HVT_FRAME_COUNT)

static struct {
    int32_t sum_q16;
#if HVT_USES_MAX
    int32_t max_q16;
#endif
#if HVT_DELTA_COUNT
    int64_t deltas_q47[HVT_DELTA_COUNT];
#endif
} pools[HVT_BAND_COUNT];

void hvt_mfcc_start(void) {
    for (size_t band = 0; band < HVT_BAND_COUNT; band++) {
        pools[band].sum_q16 = 0;
#if HVT_USES_MAX
        pools[band].max_q16 = INT32_MIN;
#endif
#if HVT_DELTA_COUNT
        for (size_t delta = 0; delta < HVT_DELTA_COUNT; delta++) {
            pools[band].deltas_q47[delta] = 0;
        }
#endif
    }
}

void hvt_mfcc_add(size_t frame, const int32_t bands_q16[HVT_BAND_COUNT], int32_t floor_q16) {
    HVT_UNROLL(8)
    for (size_t band = 0; band < HVT_BAND_COUNT; band++) {
        int32_t level_q16 = hvt_max(bands_q16[band], floor_q16);
        pools[band].sum_q16 += level_q16;
#if HVT_USES_MAX
        if (level_q16 > pools[band].max_q16) {
            pools[band].max_q16 = level_q16;
        }
#endif
    }
#if HVT_DELTA_COUNT
    for (size_t delta = 0; delta < HVT_DELTA_COUNT; delta++) {
        int64_t weight_q31 = hvt_delta_weights_q31[delta][frame];
        for (size_t band = 0; weight_q31 != 0 && band < HVT_BAND_COUNT; band++) {
            pools[band].deltas_q47[delta] += weight_q31 * hvt_max(bands_q16[band], floor_q16);
        }
    }
#else
    (void)frame;
#endif
}

/* A DCT row is symmetric or antisymmetric, so half of it will do: an even row takes the sums of
 * mirrored bands, and an odd row their differences. */
static void fold(int32_t halves[2][HALF_ROW], size_t band, int32_t value) {
    size_t mirror = HVT_BAND_COUNT - 1 - band;
    if (band <= mirror) {
        halves[0][band] = value;
        halves[1][band] = value;
    } else {
        halves[0][mirror] += value;
        halves[1][mirror] -= value;
    }
}

void hvt_mfcc_finish(int32_t features_q16[HVT_FEATURE_COUNT],
                     int32_t mean_bands_q16[HVT_BAND_COUNT]) {
    int32_t pooled_q21[POOLING_COUNT][2][HALF_ROW];
    for (size_t band = 0; band < HVT_BAND_COUNT; band++) {
        int64_t mean_q48 = (int64_t)pools[band].sum_q16 * (int32_t)ONE_OVER_FRAMES_Q32;
        mean_bands_q16[band] = (int32_t)hvt_round_shift(mean_q48, 32);
        fold(pooled_q21[MEAN], band, (int32_t)(mean_q48 >> 27));
#if HVT_USES_MAX
        fold(pooled_q21[MAX], band, pools[band].max_q16 * 32);
#endif
#if HVT_DELTA_COUNT
        for (size_t delta = 0; delta < HVT_DELTA_COUNT; delta++) {
            fold(pooled_q21[FIRST_DELTA + delta], band,
                 (int32_t)(pools[band].deltas_q47[delta] >> 26));
        }
#endif
    }
    for (size_t feature = 0; feature < HVT_FEATURE_COUNT; feature++) {
        size_t row = hvt_feature_rows[feature];
        const int32_t *bands_q21 =
            pooled_q21[hvt_feature_poolings[feature]][hvt_dct_coefficients[row] % 2];
        int32_t sum_q20 = HALF_ROW / 2; /* each product loses half a step on average */
        HVT_UNROLL(32)
        for (size_t band = 0; band < HALF_ROW; band++) {
            sum_q20 += hvt_multiply_high(bands_q21[band], hvt_dct_rows_q31[row][band]);
        }
        features_q16[feature] = (int32_t)hvt_round_shift(sum_q20, 4);
    }
}

uint32_t hvt_mfcc_checksum(uint32_t crc) {
    crc = hvt_crc32(crc, hvt_feature_poolings, sizeof hvt_feature_poolings);
    crc = hvt_crc32(crc, hvt_feature_rows, sizeof hvt_feature_rows);
    crc = hvt_crc32(crc, hvt_dct_coefficients, sizeof hvt_dct_coefficients);
    crc = hvt_crc32(crc, hvt_dct_rows_q31, sizeof hvt_dct_rows_q31);
#if HVT_DELTA_COUNT
    crc = hvt_crc32(crc, hvt_delta_weights_q31, sizeof hvt_delta_weights_q31);
#endif
    return crc;
}
