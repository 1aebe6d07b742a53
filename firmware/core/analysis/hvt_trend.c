#include "analysis/hvt_trend.h"

#include "dsp/hvt_fixed.h"

enum {
    /* Seconds with a flight come in runs, which multiplies the variance of their count. */
    SECONDS_A_FLIGHT = 2,
    /* 256 / ln 2 turns a small relative change into a step of the logarithm. */
    RELATIVE_Q8 = 369,
    /* The expected scatter counts as this many days, so the hive's own takes over gradually. */
    PRIOR_DAYS = 8,
    /* One wild day counts as three standard deviations at most. */
    WILDEST_SQUARE = 9,
    /* A step must show on this many days. Higher days are cut back to a little above the third
     * highest, so that one or two outliers cannot make a step. */
    PEAK_DAYS = 3,
    PEAK_ALLOWANCE_Q8 = 210,
    WEIGHT_ONE = 1 << 26,
};

static int32_t log2_q8(uint64_t value) {
    const int whole = 63 - __builtin_clzll(value);
    const int32_t part_q8 = (int32_t)(value << (63 - whole) >> 55) - 256;
    /* A parabola is within 0.01 of the logarithm between 1 and 2. */
    return whole * 256 + part_q8 + part_q8 * (256 - part_q8) * 89 / 65536;
}

int32_t hvt_log_ratio_q8(uint64_t above, uint64_t below) {
    return log2_q8(above) - log2_q8(below);
}

int32_t hvt_log_percent_q8(int percent) {
    return hvt_log_ratio_q8((uint64_t)percent, 100);
}

void hvt_series_add(hvt_series *series, int32_t value_q8, uint32_t seconds, int spread_percent) {
    const int32_t spread_q8 = RELATIVE_Q8 * spread_percent / 100;
    const uint32_t counting_q16 =
        RELATIVE_Q8 * RELATIVE_Q8 * SECONDS_A_FLIGHT / (seconds + SECONDS_A_FLIGHT);
    series->values_q8[series->count] = (int16_t)hvt_saturate(value_q8, INT16_MAX);
    series->variances_q16[series->count++] = spread_q8 * spread_q8 + (int32_t)counting_q16;
}

typedef struct {
    int32_t weight;
    int32_t value_q8;
} mean;

/* A mean that weights each day by the inverse of its variance, after limiting its value to the
 * range from `lowest_q8` to `highest_q8`. */
static mean mean_within(const hvt_series *series, int first, int end, int32_t lowest_q8,
                        int32_t highest_q8) {
    int32_t weights = 0;
    int64_t sum = 0;
    for (int i = first; i < end; i++) {
        const int32_t weight = WEIGHT_ONE / series->variances_q16[i];
        weights += weight;
        sum += (int64_t)weight * hvt_max(lowest_q8, hvt_min(series->values_q8[i], highest_q8));
    }
    return (mean){weights, (int32_t)(sum / weights)};
}

static mean mean_of(const hvt_series *series, int first, int end) {
    return mean_within(series, first, end, INT16_MIN, INT16_MAX);
}

typedef struct {
    int32_t third_q8;
    int32_t mean_q8;
} peaks;

/* Of the three highest values, or with a `sign` of -1 the three lowest. */
static peaks peaks_of(const hvt_series *series, int first, int end, int sign) {
    int32_t highest[PEAK_DAYS] = {INT16_MIN, INT16_MIN, INT16_MIN};
    for (int i = first; i < end; i++) {
        int32_t value = sign * series->values_q8[i];
        for (int rank = 0; rank < PEAK_DAYS; rank++) {
            const int32_t lower = hvt_min(value, highest[rank]);
            highest[rank] = hvt_max(value, highest[rank]);
            value = lower;
        }
    }
    return (peaks){sign * highest[hvt_min(PEAK_DAYS, end - first) - 1],
                   sign * (highest[0] + highest[1] + highest[2]) / PEAK_DAYS};
}

int32_t hvt_series_depth_q8(const hvt_series *series, int days) {
    return mean_of(series, 0, days).value_q8 - peaks_of(series, 0, days, -1).mean_q8;
}

/* The variance of these days, divided by the variance that was expected. */
static int32_t scatter_q8(const hvt_series *series, int first, int end, int32_t mean_q8) {
    int32_t sum_q8 = PRIOR_DAYS * 256;
    for (int i = first; i < end; i++) {
        const int32_t away_q8 = hvt_saturate(series->values_q8[i] - mean_q8, 2047);
        sum_q8 += hvt_min(away_q8 * away_q8 * 256 / series->variances_q16[i], WILDEST_SQUARE * 256);
    }
    return sum_q8 / (PRIOR_DAYS + end - first - 1);
}

hvt_step hvt_series_step(const hvt_series *series, int recent, int most_before) {
    const int split = series->count - recent;
    const int first = hvt_max(0, split - most_before), middle = (first + split) / 2;
    const mean before = mean_of(series, first, split);
    const int32_t highest_q8 =
        peaks_of(series, split, series->count, 1).third_q8 + PEAK_ALLOWANCE_Q8;
    const int32_t lowest_q8 =
        peaks_of(series, split, series->count, -1).third_q8 - PEAK_ALLOWANCE_Q8;
    mean after = mean_of(series, split, series->count);
    /* Cutting back may shrink a step, but never turn it round. */
    if (after.value_q8 > before.value_q8) {
        const mean cut = mean_within(series, split, series->count, INT16_MIN, highest_q8);
        after.value_q8 = hvt_max(before.value_q8, cut.value_q8);
    } else {
        const mean cut = mean_within(series, split, series->count, lowest_q8, INT16_MAX);
        after.value_q8 = hvt_min(before.value_q8, cut.value_q8);
    }
    const int32_t expected_q16 = WEIGHT_ONE / before.weight + WEIGHT_ONE / after.weight;
    return (hvt_step){
        .before_q8 = before.value_q8,
        .size_q8 = after.value_q8 - before.value_q8,
        .variance_q16 = expected_q16 * scatter_q8(series, first, split, before.value_q8) / 256,
        .growth_q8 =
            mean_of(series, middle, split).value_q8 - mean_of(series, first, middle).value_q8,
    };
}

bool hvt_step_exceeds(const hvt_step *step, int errors_x10) {
    return (int64_t)step->size_q8 * step->size_q8 * 100 >=
           (int64_t)errors_x10 * errors_x10 * step->variance_q16;
}
