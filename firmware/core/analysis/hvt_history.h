/* The last flying days of a hive, and the series that the rules draw from them. */
#ifndef HVT_HISTORY_H
#define HVT_HISTORY_H

#include "analysis/hvt_day.h"
#include "analysis/hvt_trend.h"

typedef struct {
    uint8_t count;
    hvt_day days[HVT_TREND_MOST_DAYS]; /* the oldest first */
} hvt_history;

/* Forgets the oldest day if there is no room. */
void hvt_history_add(hvt_history *history, const hvt_day *day);

/* Forgets all but the last so many days. */
void hvt_history_keep(hvt_history *history, int days);

/* How many of the last days had the same model and the same place of the microphone. */
int hvt_history_comparable(const hvt_history *history);

/* One measure on the last so many days. With `relative`, it is taken against the neighbours', and
 * days without those are left out. `spread_percent` is as for hvt_series_add. */
void hvt_history_series(const hvt_history *history, int days, int measure, bool relative,
                        int spread_percent, hvt_series *series);

/* The drone index of `days` days, of which the last lies `skipped` days before the newest. */
int32_t hvt_history_index_bp(const hvt_history *history, int days, int skipped);

#endif
