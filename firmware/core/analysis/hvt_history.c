#include "analysis/hvt_history.h"

#include "dsp/hvt_fixed.h"

void hvt_history_keep(hvt_history *history, int days) {
    const int dropped = hvt_max(0, history->count - days);
    history->count = (uint8_t)(history->count - dropped);
    for (int i = 0; dropped > 0 && i < history->count; i++) {
        history->days[i] = history->days[i + dropped];
    }
}

void hvt_history_add(hvt_history *history, const hvt_day *day) {
    hvt_history_keep(history, HVT_TREND_MOST_DAYS - 1);
    history->days[history->count++] = *day;
}

int hvt_history_comparable(const hvt_history *history) {
    int first = history->count;
    while (first > 0 &&
           history->days[first - 1].changes == history->days[history->count - 1].changes) {
        first--;
    }
    return history->count - first;
}

/* The counted seconds that a day's measure rests on. For drones that is what the days around it
 * lead one to expect: by its own count, a day with few would weigh too little. */
static uint32_t seconds_behind(const hvt_history *history, int day, int measure) {
    const uint32_t bee_s = history->days[day].bee_s;
    if (measure == HVT_MEASURE_FLIGHT) {
        return hvt_max((int32_t)bee_s, 50);
    }
    const int last = hvt_min(day + 2, history->count - 1);
    const int32_t around_bp =
        hvt_history_index_bp(history, last - hvt_max(0, day - 2) + 1, history->count - 1 - last);
    return bee_s * (uint32_t)around_bp / HVT_INDEX_SCALE;
}

void hvt_history_series(const hvt_history *history, int days, int measure, bool relative,
                        int spread_percent, hvt_series *series) {
    series->count = 0;
    for (int i = history->count - days; i < history->count; i++) {
        const int32_t own_q8 = history->days[i].measures_q8[measure];
        const int32_t others_q8 = relative ? history->days[i].neighbours_q8[measure] : 0;
        if (others_q8 != HVT_NO_LEVEL) {
            hvt_series_add(series, own_q8 - others_q8, seconds_behind(history, i, measure),
                           spread_percent);
        }
    }
}

int32_t hvt_history_index_bp(const hvt_history *history, int days, int skipped) {
    uint32_t bee_s = 0;
    uint64_t drone_s = 0;
    for (int i = history->count - skipped - days; i < history->count - skipped; i++) {
        bee_s += history->days[i].bee_s;
        drone_s += history->days[i].drone_s;
    }
    return bee_s > 0 ? (int32_t)(drone_s * HVT_INDEX_SCALE / bee_s) : 0;
}
