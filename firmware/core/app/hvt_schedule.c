#include "app/hvt_schedule.h"

#define HOUR_S 3600u
#define DAY_S (24 * HOUR_S)

hvt_settings hvt_default_settings(void) {
    return (hvt_settings){
        .from_hour = HVT_DEFAULT_FROM_HOUR,
        .until_hour = HVT_DEFAULT_UNTIL_HOUR,
        .burst_s = HVT_DEFAULT_BURST_S,
        .interval_min = HVT_DEFAULT_INTERVAL_MIN,
        .off_hours_interval_min = HVT_DEFAULT_OFF_HOURS_INTERVAL_MIN,
        .morning_control = true,
    };
}

bool hvt_schedule_is_valid(const hvt_settings *settings) {
    return settings->from_hour < settings->until_hour && settings->until_hour <= 24 &&
           settings->burst_s >= HVT_SHORTEST_BURST_S && settings->burst_s <= HVT_LONGEST_BURST_S &&
           settings->interval_min > 0 && settings->interval_min <= HVT_LONGEST_INTERVAL_MIN;
}

static uint32_t smaller(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

static uint32_t parts(uint32_t whole, uint32_t part) {
    return part == 0 ? 0 : (whole + part - 1) / part;
}

/* The first multiple of `step` after `position`, or `end`. */
static uint32_t next_step(uint32_t position, uint32_t step, uint32_t end) {
    return step == 0 ? end : smaller((position / step + 1) * step, end);
}

uint32_t hvt_schedule_next_s(const hvt_settings *settings, uint32_t time_s,
                             uint32_t uncertainty_s) {
    const uint32_t hours_s = (uint32_t)(settings->until_hour - settings->from_hour) * HOUR_S;
    const uint32_t step_s = settings->interval_min * 60u;
    const uint32_t off_step_s = settings->off_hours_interval_min * 60u;
    const uint32_t margin_s =
        uncertainty_s <= HVT_DOUBTFUL_S
            ? 0
            : smaller(parts(smaller(uncertainty_s - HVT_DOUBTFUL_S, DAY_S), HOUR_S) * HOUR_S,
                      (DAY_S - hours_s) / 2);
    /* Seconds since the hours last began. The days added keep the sum above zero. */
    const uint32_t position_s =
        (time_s % DAY_S + 32 * DAY_S + (uint32_t)(settings->utc_offset_min * 60) + margin_s -
         settings->from_hour * HOUR_S) %
        DAY_S;
    uint32_t next_s = DAY_S;
    if (margin_s > 0) {
        const uint32_t bursts = parts(hours_s, step_s) + parts(DAY_S - hours_s, off_step_s);
        const uint32_t window_s = hours_s + 2 * margin_s;
        const uint32_t burst = parts((position_s + 1) * bursts, window_s);
        next_s = burst < bursts ? burst * window_s / bursts : DAY_S;
    } else if (position_s >= hours_s) {
        next_s = hours_s + next_step(position_s - hours_s, off_step_s, DAY_S - hours_s);
    } else if (off_step_s > 0 || next_step(position_s, step_s, hours_s) < hours_s) {
        next_s = next_step(position_s, step_s, hours_s);
    }
    return time_s + next_s - position_s;
}
