/* Compares the last few days of a series with the days before them. The values are base-2
 * logarithms, so a step of 256 is a doubling, and one wild day moves a mean only a little. */
#ifndef HVT_TREND_H
#define HVT_TREND_H

#include <stdbool.h>
#include <stdint.h>

#define HVT_TREND_MOST_DAYS 56

typedef struct {
    int count;
    int16_t values_q8[HVT_TREND_MOST_DAYS];     /* the oldest first */
    int32_t variances_q16[HVT_TREND_MOST_DAYS]; /* what is expected of each value */
} hvt_series;

typedef struct {
    int32_t before_q8;
    int32_t size_q8;      /* how far the recent days lie above that; negative for a fall */
    int32_t variance_q16; /* of the size */
    int32_t growth_q8;    /* how far the later half of the days before lies above the earlier */
} hvt_step;

/* The logarithm of a ratio of two positive numbers. */
int32_t hvt_log_ratio_q8(uint64_t above, uint64_t below);

/* The logarithm of a percentage: 200 gives 256. */
int32_t hvt_log_percent_q8(int percent);

/* Adds a day that rests on `seconds` counted seconds, and on weather that alone moves it by
 * `spread_percent`. */
void hvt_series_add(hvt_series *series, int32_t value_q8, uint32_t seconds, int spread_percent);

/* Compares the last `recent` days with up to `most_before` days before them. Needs at least two
 * recent days, and two before. */
hvt_step hvt_series_step(const hvt_series *series, int recent, int most_before);

/* How far the three lowest of the first `days` lie below the mean of them all. Needs three. */
int32_t hvt_series_depth_q8(const hvt_series *series, int days);

/* True if the step, either way, is at least this many tenths of its standard error. */
bool hvt_step_exceeds(const hvt_step *step, int errors_x10);

#endif
