/* A two-sample test at every place where a change could have begun. Each day weighs by the inverse
 * of its variance, and the scatter is measured between neighbouring days, which a change spares. */
#include "analysis/hvt_trend.h"

#include <stdbool.h>

#include "dsp/hvt_fixed.h"
#include "formats/hvt_states.h"

enum {
    FEWEST_RECENT_DAYS = 6,
    MOST_RECENT_DAYS = 21,
    PEAK_DAYS = 3,
    STANDARD_ERRORS_X10 = 35,
    LEAST_RATIO_PERCENT = 150,
    /* What is expected of a day's variance: that of counting seconds that come in pairs, and that
     * of weather and the model's errors. A hive that scatters more is believed after PRIOR_DAYS. */
    SECONDS_A_FLIGHT = 2,
    DAILY_SPREAD_PERCENT = 30,
    PRIOR_DAYS = 10,
    /* Keeps a variance above zero where no drone has been heard. */
    LEAST_INDEX_BP = 10,
    /* Holds the slope near zero until the share of bees has varied. */
    SLOPE_DAMPING_Q16 = 25 << 16,
    WEIGHT_ONE = 1 << 30,
};

typedef struct {
    int64_t weight;
    int64_t sum_bp;
} weighted;

int32_t hvt_trend_adjusted_bp(const hvt_baseline *baseline, const hvt_flying_day *day) {
    return day->index_bp - baseline->slope_bp * (day->others_q8 - baseline->others_q8) / 256;
}

static hvt_baseline fit(const hvt_flying_day *days, int count) {
    int32_t index_sum_bp = 0, others_sum_q8 = 0;
    int64_t products = 0, squares_q16 = SLOPE_DAMPING_Q16;
    for (int i = 0; i < count; i++) {
        index_sum_bp += days[i].index_bp;
        others_sum_q8 += days[i].others_q8;
        if (i > 0) {
            const int32_t step_q8 = days[i].others_q8 - days[i - 1].others_q8;
            products += step_q8 * (days[i].index_bp - days[i - 1].index_bp);
            squares_q16 += step_q8 * step_q8;
        }
    }
    hvt_baseline line = {index_sum_bp / count, others_sum_q8 / count, 0};
    line.slope_bp = hvt_max(0, hvt_saturate(products * 256 / squares_q16, HVT_INDEX_SCALE));
    if (line.slope_bp * line.others_q8 > line.index_bp * 256) {
        /* Mistakes cannot explain more drones than there are. */
        line.slope_bp = line.index_bp * 256 / line.others_q8;
    }
    return line;
}

static int32_t expected_bp(const hvt_baseline *line, int32_t others_q8) {
    return line->index_bp + line->slope_bp * (others_q8 - line->others_q8) / 256;
}

static int32_t variance_bp2(const hvt_baseline *line, const hvt_flying_day *day) {
    const int32_t least_bp = hvt_max(LEAST_INDEX_BP, line->index_bp / 2);
    const int32_t mean_bp =
        hvt_min(hvt_max(expected_bp(line, day->others_q8), least_bp), HVT_INDEX_SCALE);
    const int32_t spread_bp = mean_bp * DAILY_SPREAD_PERCENT / 100;
    return SECONDS_A_FLIGHT * mean_bp * HVT_INDEX_SCALE / day->bee_s + spread_bp * spread_bp;
}

/* Cuts the two highest values down to the third, so that no rise rests on fewer than three days. */
static void trim_peaks(int32_t *values, int count) {
    int32_t highest[PEAK_DAYS];
    for (int rank = 0; rank < PEAK_DAYS; rank++) {
        highest[rank] = INT32_MIN;
    }
    for (int i = 0; i < count; i++) {
        int32_t value = values[i];
        for (int rank = 0; rank < PEAK_DAYS; rank++) {
            const int32_t lower = hvt_min(value, highest[rank]);
            highest[rank] = hvt_max(value, highest[rank]);
            value = lower;
        }
    }
    for (int i = 0; i < count; i++) {
        values[i] = hvt_min(values[i], highest[PEAK_DAYS - 1]);
    }
}

/* The squared step from the day before, over what is expected of it. */
static int64_t scatter_q8(const int32_t *values_bp, const int32_t *variances, int day) {
    const int64_t step_bp = values_bp[day] - values_bp[day - 1];
    return step_bp * step_bp * 256 / (variances[day] + variances[day - 1]);
}

static void weigh(weighted *total, int32_t value_bp, int32_t weight) {
    total->weight += weight;
    total->sum_bp += (int64_t)weight * value_bp;
}

static int32_t mean_bp(const weighted *total) {
    return hvt_max(0, (int32_t)(total->sum_bp / total->weight));
}

static bool far_apart(int32_t a_bp, int32_t b_bp) {
    return hvt_max(a_bp, b_bp) * 100 >= hvt_min(a_bp, b_bp) * LEAST_RATIO_PERCENT;
}

hvt_trend hvt_trend_find(const hvt_flying_day *days, int count) {
    const hvt_baseline line = fit(days, count);
    int32_t values_bp[HVT_TREND_MOST_DAYS], variances[HVT_TREND_MOST_DAYS];
    int32_t fewest_others_q8 = INT32_MAX;
    for (int i = 0; i < count; i++) {
        values_bp[i] = hvt_trend_adjusted_bp(&line, &days[i]);
        variances[i] = variance_bp2(&line, &days[i]);
        fewest_others_q8 = hvt_min(fewest_others_q8, days[i].others_q8);
    }
    trim_peaks(values_bp, count);

    weighted before = {0, 0}, recent = {0, 0};
    int64_t scatter_sum_q8 = PRIOR_DAYS * 256;
    for (int i = 0; i < count; i++) {
        weigh(&before, values_bp[i], WEIGHT_ONE / variances[i]);
        scatter_sum_q8 += i > 0 ? scatter_q8(values_bp, variances, i) : 0;
    }
    hvt_trend trend = {0, 0, 0, line};
    trend.baseline.index_bp = mean_bp(&before);

    int64_t strongest_x100 = STANDARD_ERRORS_X10 * STANDARD_ERRORS_X10;
    for (int span = 1; span <= hvt_min(MOST_RECENT_DAYS, count - HVT_TREND_BASELINE_DAYS); span++) {
        const int first = count - span;
        weigh(&recent, values_bp[first], WEIGHT_ONE / variances[first]);
        weigh(&before, values_bp[first], -WEIGHT_ONE / variances[first]);
        scatter_sum_q8 -= scatter_q8(values_bp, variances, first);
        const int32_t before_bp = mean_bp(&before), recent_bp = mean_bp(&recent);
        if (span < FEWEST_RECENT_DAYS || !far_apart(before_bp, recent_bp)) {
            continue;
        }
        const int64_t expected_bp2 = WEIGHT_ONE / before.weight + WEIGHT_ONE / recent.weight + 1;
        const int64_t mean_scatter_q8 = scatter_sum_q8 / (PRIOR_DAYS + first - 1);
        const int64_t error_bp2_q8 = expected_bp2 * (mean_scatter_q8 > 256 ? mean_scatter_q8 : 256);
        const int64_t step_bp = recent_bp - before_bp;
        const int64_t strength_x100 = step_bp * step_bp * 256 * 100 / error_bp2_q8;
        if (strength_x100 > strongest_x100) {
            strongest_x100 = strength_x100;
            trend.recent_days = span;
            trend.recent_bp = recent_bp;
            trend.baseline.index_bp = before_bp;
        }
    }
    trend.busiest_bp = expected_bp(&trend.baseline, fewest_others_q8);
    return trend;
}
