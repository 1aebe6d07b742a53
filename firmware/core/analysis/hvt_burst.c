#include "analysis/hvt_burst.h"

#include <string.h>

#include "dsp/hvt_fixed.h"

enum { THIRD = (HVT_BAND_COUNT + 2) / 3 };

static int32_t mean_q8(const int32_t *bands_q16, int count) {
    int32_t sum_q8 = 0;
    for (int band = 0; band < count; band++) {
        sum_q8 += bands_q16[band] >> 8;
    }
    return sum_q8 / count;
}

int16_t hvt_level_db_q8(const int32_t mean_bands_q16[HVT_BAND_COUNT]) {
    return (int16_t)hvt_saturate(mean_q8(mean_bands_q16, HVT_BAND_COUNT), INT16_MAX);
}

int16_t hvt_tilt_db_q8(const int32_t mean_bands_q16[HVT_BAND_COUNT]) {
    const int32_t top_q8 = mean_q8(mean_bands_q16 + HVT_BAND_COUNT - THIRD, THIRD);
    return (int16_t)hvt_saturate(top_q8 - mean_q8(mean_bands_q16, THIRD), INT16_MAX);
}

void hvt_burst_start(hvt_burst *burst) {
    memset(burst, 0, sizeof *burst);
}

void hvt_burst_add(hvt_burst *burst, hvt_class label,
                   const int32_t mean_bands_q16[HVT_BAND_COUNT]) {
    const int16_t level_q8 = hvt_level_db_q8(mean_bands_q16);
    const int16_t tilt_q8 = hvt_tilt_db_q8(mean_bands_q16);
    burst->counts[label]++;
    burst->level_sum_q8 += level_q8;
    burst->tilt_sum_q8 += tilt_q8;
    if (label == HVT_WORKER) {
        burst->worker_level_sum_q8 += level_q8;
        burst->worker_tilt_sum_q8 += tilt_q8;
    }
}

void hvt_burst_drop(hvt_burst *burst, uint8_t faults) {
    burst->dropped_s++;
    burst->faults |= faults;
}

static int16_t mean_or_none(int32_t sum, int32_t seconds) {
    return (int16_t)(seconds > 0 ? sum / seconds : HVT_NO_LEVEL);
}

void hvt_burst_write(const hvt_burst *burst, hvt_record *record) {
    const int32_t worker_s = burst->counts[HVT_WORKER];
    int32_t counted_s = 0;
    for (int label = 0; label < HVT_CLASS_COUNT; label++) {
        record->counts[label] = burst->counts[label];
        counted_s += burst->counts[label];
    }
    record->dropped_s = burst->dropped_s;
    record->faults = burst->faults;
    record->level_db_q8 = mean_or_none(burst->level_sum_q8, counted_s);
    record->tilt_db_q8 = mean_or_none(burst->tilt_sum_q8, counted_s);
    record->worker_level_db_q8 = mean_or_none(burst->worker_level_sum_q8, worker_s);
    record->worker_tilt_db_q8 = mean_or_none(burst->worker_tilt_sum_q8, worker_s);
}
