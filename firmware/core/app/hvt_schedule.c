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

static bool is_valid(const hvt_settings *settings) {
    return settings->from_hour < settings->until_hour && settings->until_hour <= 24 &&
           settings->burst_s >= HVT_SHORTEST_BURST_S && settings->burst_s <= HVT_LONGEST_BURST_S &&
           settings->interval_min > 0 && settings->interval_min <= HVT_LONGEST_INTERVAL_MIN;
}

void hvt_schedule_mend(hvt_settings *settings) {
    if (!is_valid(settings)) {
        settings->from_hour = HVT_DEFAULT_FROM_HOUR;
        settings->until_hour = HVT_DEFAULT_UNTIL_HOUR;
        settings->burst_s = HVT_DEFAULT_BURST_S;
        settings->interval_min = HVT_DEFAULT_INTERVAL_MIN;
    }
}

static uint32_t smaller(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* How many parts it takes to cover the whole. */
static uint32_t parts(uint32_t whole, uint32_t part) {
    return part == 0 ? 0 : (whole + part - 1) / part;
}

/* The first multiple of `step` after `position`, or `end`. */
static uint32_t next_step(uint32_t position, uint32_t step, uint32_t end) {
    return step == 0 ? end : smaller((position / step + 1) * step, end);
}

/* Seconds since the local clock last showed `of_day_s`. The days added keep the sum above zero. */
static uint32_t since_local_s(const hvt_settings *settings, uint32_t time_s, uint32_t of_day_s) {
    return (time_s % DAY_S + 32 * DAY_S + (uint32_t)(settings->utc_offset_min * 60) - of_day_s) %
           DAY_S;
}

/* When the next burst is due, leaving the morning control aside.
 *
 * A clock that may be hours off could miss the afternoon. The listening hours are then widened at
 * both ends by `margin_s`, and the day's usual number of bursts is spread evenly over them. */
static hvt_appointment next_ordinary(const hvt_settings *settings, uint32_t time_s,
                                     uint32_t uncertainty_s) {
    const uint32_t hours_s = (uint32_t)(settings->until_hour - settings->from_hour) * HOUR_S;
    const uint32_t step_s = settings->interval_min * 60u;
    const uint32_t off_step_s = settings->off_hours_interval_min * 60u;
    const uint32_t margin_s =
        uncertainty_s <= HVT_DOUBTFUL_S
            ? 0
            : smaller(parts(smaller(uncertainty_s - HVT_DOUBTFUL_S, DAY_S), HOUR_S) * HOUR_S,
                      (DAY_S - hours_s) / 2);
    const uint32_t position_s =
        since_local_s(settings, time_s + margin_s, settings->from_hour * HOUR_S);
    const uint32_t spread_s = margin_s > 0 ? hours_s + 2 * margin_s : 0;
    uint32_t next_s = DAY_S;
    if (spread_s > 0) {
        const uint32_t bursts = parts(hours_s, step_s) + parts(DAY_S - hours_s, off_step_s);
        const uint32_t burst = parts((position_s + 1) * bursts, spread_s);
        next_s = burst < bursts ? burst * spread_s / bursts : DAY_S;
    } else if (position_s >= hours_s) {
        next_s = hours_s + next_step(position_s - hours_s, off_step_s, DAY_S - hours_s);
    } else if (off_step_s > 0 || next_step(position_s, step_s, hours_s) < hours_s) {
        next_s = next_step(position_s, step_s, hours_s);
    }
    return (hvt_appointment){time_s + next_s - position_s, false, (uint8_t)(spread_s / HOUR_S)};
}

hvt_appointment hvt_schedule_next(const hvt_settings *settings, uint32_t time_s,
                                  uint32_t uncertainty_s) {
    const hvt_appointment ordinary = next_ordinary(settings, time_s, uncertainty_s);
    if (!settings->morning_control || settings->always_on || settings->off_hours_interval_min > 0 ||
        settings->from_hour < HVT_MORNING_UNTIL_HOUR || uncertainty_s > HVT_DOUBTFUL_S) {
        return ordinary;
    }
    const uint32_t step_s = HVT_CONTROL_INTERVAL_MIN * 60u;
    const uint32_t position_s = since_local_s(settings, time_s, HVT_FIRST_CONTROL_MIN * 60u);
    const uint32_t number = position_s / step_s + 1;
    const uint32_t control_s =
        time_s + (number < HVT_CONTROL_BURSTS ? number * step_s : DAY_S) - position_s;
    return control_s < ordinary.time_s ? (hvt_appointment){control_s, true, 0} : ordinary;
}
