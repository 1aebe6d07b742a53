/* The DCT is linear, so it is taken once for a clip, after pooling. */
#include "dsp/hvt_mfcc.h"

#define ONE_OVER_FRAMES_Q32 (UINT32_MAX / HVT_FRAME_COUNT)

void hvt_mfcc_start(hvt_mfcc_pools *pools, bool wants_max, const int32_t *delta_weights_q31) {
    pools->wants_max = wants_max;
    pools->delta_weights_q31 = delta_weights_q31;
    for (size_t band = 0; band < HVT_BAND_COUNT; band++) {
        pools->sums_q16[band] = 0;
        pools->maxima_q16[band] = INT32_MIN;
    }
    for (size_t band = 0; delta_weights_q31 && band < HVT_BAND_COUNT; band++) {
        pools->deltas_q47[0][band] = pools->deltas_q47[1][band] = 0;
    }
}

void hvt_mfcc_add(hvt_mfcc_pools *pools, size_t frame, int32_t bands_q16[HVT_BAND_COUNT],
                  int32_t floor_q16) {
    HVT_UNROLL(10)
    for (size_t band = 0; band < HVT_BAND_COUNT; band++) {
        int32_t level_q16 = bands_q16[band];
        if (HVT_RARELY(level_q16 < floor_q16)) {
            bands_q16[band] = level_q16 = floor_q16;
        }
        pools->sums_q16[band] += level_q16;
    }
    if (pools->wants_max) {
        HVT_UNROLL(4)
        for (size_t band = 0; band < HVT_BAND_COUNT; band++) {
            if (bands_q16[band] > pools->maxima_q16[band]) {
                pools->maxima_q16[band] = bands_q16[band];
            }
        }
    }
    for (size_t delta = 0; pools->delta_weights_q31 && delta < HVT_DELTA_COUNT; delta++) {
        int64_t weight_q31 = pools->delta_weights_q31[delta * HVT_FRAME_COUNT + frame];
        for (size_t band = 0; weight_q31 != 0 && band < HVT_BAND_COUNT; band++) {
            pools->deltas_q47[delta][band] += weight_q31 * bands_q16[band];
        }
    }
}

/* Takes the bands from the lowest up. */
static void fold(int32_t (*halves)[HVT_HALF_ROW], size_t band, int32_t value) {
    size_t mirror = HVT_BAND_COUNT - 1 - band;
    if (band <= mirror) {
        halves[0][band] = value;
        halves[1][band] = value;
    } else {
        halves[0][mirror] += value;
        halves[1][mirror] -= value;
    }
}

void hvt_mfcc_finish(const hvt_mfcc_pools *pools, hvt_folded_bands *folded,
                     int32_t mean_bands_q16[HVT_BAND_COUNT]) {
    for (size_t band = 0; band < HVT_BAND_COUNT; band++) {
        int64_t mean_q48 = (int64_t)pools->sums_q16[band] * (int32_t)ONE_OVER_FRAMES_Q32;
        mean_bands_q16[band] = (int32_t)hvt_round_shift(mean_q48, 32);
        fold(folded->halves_q21[HVT_MEAN], band, (int32_t)(mean_q48 >> 27));
        if (pools->wants_max) {
            fold(folded->halves_q21[HVT_MAX], band, pools->maxima_q16[band] * 32);
        }
        for (size_t delta = 0; pools->delta_weights_q31 && delta < HVT_DELTA_COUNT; delta++) {
            fold(folded->halves_q21[HVT_DELTA + delta], band,
                 (int32_t)(pools->deltas_q47[delta][band] >> 26));
        }
    }
}
