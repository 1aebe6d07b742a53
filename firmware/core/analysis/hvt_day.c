#include "analysis/hvt_day.h"

#include <string.h>

#include "analysis/hvt_trend.h"
#include "dsp/hvt_fixed.h"

enum {
    HOUR_S = 3600,
    DAY_S = HVT_DAY_HOURS * HOUR_S,
    AFTERNOON_FROM_S = 12 * HOUR_S,
    AFTERNOON_UNTIL_S = 19 * HOUR_S,
    /* If less of the recent activity falls into the afternoon, the time zone is probably wrong or
     * the sensor listens at other hours. All hours are then used. */
    AFTERNOON_PERCENT = 40,
    DRONE_WEIGHT = 10,
    FADING_DAYS = 8,
    /* A burst counts as flight if at least one second in this many holds a bee. Below that, most of
     * the bees counted may be the model's mistakes. */
    SPARSEST_FLIGHT = 8,
    /* A flying day has one bee second in 18 heard, but within these limits. */
    HEARD_A_BEE_S = 18,
    FEWEST_BEE_S = 40,
    ENOUGH_BEE_S = 100,
    /* Spread bursts leave less time for the afternoon. */
    FEWEST_SPREAD_BEE_S = 20,
    /* A shorter burst, such as the end of a recording, says too little about a rate. */
    SHORTEST_RATE_S = 5,
    /* Listening that is spread wider meets dawn or dusk, and so shows the time of day. It may be a
     * recorder's in a wrong time zone, whose mornings are no control. */
    SPREAD_HOURS = 8,
    /* A clock that seems right is overruled only by this much, since the bees keep rough time. */
    WRONG_ZONE_H = 4,
    FEWEST_AFTERNOON_HOURS = 3,
    /* Bees in this many hours show the time, however short the bursts that heard them. */
    FEWEST_FLOWN_HOURS = 4,
    /* Added to each day's share of drones, so that a step from none to a handful does not look like
     * a large rise. */
    FEWEST_DRONES_BP = 30,
    /* Drones per second are fewer than drones per worker. They are multiplied by this, so that the
     * addition above stays as small for them. */
    RATE_SCALE = 4,
    ONE_Q12 = 1 << 12,
    ONE_Q16 = 1 << 16,
};

/* How much drones fly at each full hour, where 64 is a drone hour: their average from 13 to 18 h.
 * It is a bell curve around 15:30. */
static const uint8_t drone_hours_q6[25] = {[11] = 2, 8, 27, 58, 86, 86, 58, 27, 8, 2};

static int32_t drone_hour_q6(uint32_t second_of_day) {
    const uint8_t *const around = &drone_hours_q6[second_of_day / HOUR_S];
    return around[0] + (around[1] - around[0]) * (int32_t)(second_of_day % HOUR_S) / HOUR_S;
}

typedef struct {
    hvt_hour_counts counts;
    uint64_t worker_s_q6; /* these two are weighted by their share of a drone hour */
    uint64_t heard_s_q6;
} day_sums;

bool hvt_bees_flew(uint32_t bee_s, uint32_t counted_s) {
    return bee_s > 0 && bee_s * SPARSEST_FLIGHT >= counted_s;
}

/* The time of the bees' day at this time of the clock's. */
static uint32_t bee_time_s(const hvt_day_counter *counter, uint32_t second_of_day) {
    return (second_of_day + DAY_S - counter->ahead_h * HOUR_S) % DAY_S;
}

/* A quarter of the weight is the same at every hour, since the model's mistakes are. */
uint32_t hvt_day_weight_q6(const hvt_day_counter *counter, uint32_t second_of_day) {
    const uint32_t time_s = bee_time_s(counter, second_of_day);
    const bool is_afternoon = time_s >= AFTERNOON_FROM_S && time_s < AFTERNOON_UNTIL_S;
    return is_afternoon ? (uint32_t)(3 * drone_hour_q6(time_s) + 64) / 4 : 0;
}

static void add_by_hour(hvt_hour_sums *sums, int64_t bee_s, int64_t drone_s, int32_t x_q6) {
    sums->bees += bee_s;
    sums->bees_x += bee_s * x_q6;
    sums->bees_xx += bee_s * x_q6 * x_q6;
    sums->drones += drone_s;
    sums->drones_x += drone_s * x_q6;
}

void hvt_day_add(hvt_day_counter *counter, const hvt_record *burst, uint32_t second_of_day) {
    hvt_day_counts *const today = &counter->today;
    const uint32_t drone_s = burst->counts[1], bee_s = burst->counts[0] + drone_s;
    const uint32_t counted_s = bee_s + burst->counts[2];
    /* Only a log that holds the same day again and again gets here. The sums must not overflow. */
    if (today->heard_s > 1 << 20) {
        return;
    }
    const bool has_time = burst->time_quality != HVT_TIME_QUALITY_LOST &&
                          burst->time_quality != HVT_TIME_QUALITY_DOUBTFUL;
    const uint32_t hour = second_of_day / HOUR_S;
    hvt_hour_counts *const counts = &today->hours[hour];
    today->heard_s += counted_s;
    counts->heard_s += counted_s;
    counts->any_drone_s += drone_s;
    if (hvt_bees_flew(bee_s, counted_s)) {
        counts->bee_s += bee_s;
        counts->drone_s += drone_s;
        if (has_time || counter->knows_afternoon) {
            add_by_hour(&today->by_hour, bee_s, drone_s,
                        drone_hour_q6(bee_time_s(counter, second_of_day)));
        }
        if (has_time && second_of_day < AFTERNOON_FROM_S) {
            today->morning_bee_s += bee_s;
            today->morning_drone_s += drone_s;
        }
    }
    if (burst->kind == HVT_RECORD_KIND_CONTROL) {
        return;
    }
    if (counted_s >= SHORTEST_RATE_S) {
        counts->bursts++;
        counts->bee_shares_q12 += (bee_s * ONE_Q12 + counted_s / 2) / counted_s;
    }
    today->hours_heard |= 1u << hour;
    today->time_unknown |= !has_time;
    today->time_estimated |= burst->time_quality == HVT_TIME_QUALITY_ESTIMATED;
}

void hvt_day_restart(hvt_day_counter *counter) {
    counter->today = (hvt_day_counts){.hornet_s = counter->today.hornet_s};
}

/* Adds up the afternoon's hours, or else all of them without regard to when drones fly. */
static day_sums sum_hours(const hvt_day_counter *counter, bool by_afternoon) {
    day_sums sums = {0};
    for (int hour = 0; hour < HVT_DAY_HOURS; hour++) {
        const hvt_hour_counts *const counts = &counter->today.hours[hour];
        const uint32_t middle_s = (uint32_t)hour * HOUR_S + HOUR_S / 2;
        const uint64_t weight_q6 = by_afternoon ? hvt_day_weight_q6(counter, middle_s) : 64;
        if (!(counter->today.hours_heard >> hour & 1) || weight_q6 == 0) {
            continue;
        }
        sums.counts.heard_s += counts->heard_s;
        sums.counts.bee_s += counts->bee_s;
        sums.counts.drone_s += counts->drone_s;
        sums.counts.bursts += counts->bursts;
        sums.counts.bee_shares_q12 += counts->bee_shares_q12;
        sums.counts.any_drone_s += counts->any_drone_s;
        sums.worker_s_q6 += (counts->bee_s - counts->drone_s) * weight_q6;
        sums.heard_s_q6 += counts->heard_s * weight_q6;
    }
    return sums;
}

static uint32_t add_activity(uint32_t activity, day_sums sums) {
    return activity - activity / FADING_DAYS + sums.counts.bee_s +
           DRONE_WEIGHT * sums.counts.drone_s;
}

static bool heard_afternoon(const hvt_day_counter *counter) {
    int hours = 0;
    for (uint32_t hour = 0; hour < HVT_DAY_HOURS; hour++) {
        hours += (counter->today.hours_heard >> hour & 1) &&
                 hvt_day_weight_q6(counter, hour * HOUR_S) > 0;
    }
    return hours >= FEWEST_AFTERNOON_HOURS;
}

static bool flew_for_hours(const hvt_day_counts *today) {
    int hours = 0;
    for (int hour = 0; hour < HVT_DAY_HOURS; hour++) {
        hours += today->hours[hour].bee_s > 0;
    }
    return hours >= FEWEST_FLOWN_HOURS;
}

static int ahead_by_bees_h(const hvt_day_counter *counter) {
    int8_t bees_percent[HVT_DAY_HOURS];
    for (int hour = 0; hour < HVT_DAY_HOURS; hour++) {
        const hvt_hour_counts *const counts = &counter->today.hours[hour];
        bees_percent[hour] = HVT_NOT_HEARD;
        if (counts->bursts > 0) {
            bees_percent[hour] = (int8_t)(counts->bee_shares_q12 / counts->bursts * 100 / ONE_Q12);
        }
    }
    const int ahead_h = hvt_rhythm_ahead_h(bees_percent, counter->ahead_h);
    return counter->today.time_unknown || hvt_hours_apart(ahead_h, 0) >= WRONG_ZONE_H ? ahead_h : 0;
}

/* False if the day must be judged by all its hours. */
static bool find_afternoon(hvt_day_counter *counter, bool is_spread) {
    const hvt_day_counts *const today = &counter->today;
    /* Rain shows no time of day, and nor does a log that ends at noon. The last answer stays. */
    const bool bees_tell =
        flew_for_hours(today) && (today->time_unknown || heard_afternoon(counter));
    if (!is_spread) {
        counter->ahead_h = 0;
    } else if (bees_tell) {
        counter->ahead_h = (uint8_t)ahead_by_bees_h(counter);
    }
    const bool found = is_spread && heard_afternoon(counter);
    counter->knows_afternoon = found && (bees_tell || counter->knows_afternoon);
    if (today->time_unknown || today->time_estimated) {
        return found;
    }
    counter->afternoon_activity =
        add_activity(counter->afternoon_activity, sum_hours(counter, true));
    counter->all_activity = add_activity(counter->all_activity, sum_hours(counter, false));
    return (uint64_t)counter->afternoon_activity * 100 >=
           (uint64_t)counter->all_activity * AFTERNOON_PERCENT;
}

static int16_t log_share_q8(uint64_t part, uint64_t whole) {
    const uint64_t scaled = part * HVT_INDEX_SCALE + (whole + 1) * FEWEST_DRONES_BP;
    return (int16_t)hvt_log_ratio_q8(scaled, (whole + 1) * HVT_INDEX_SCALE);
}

/* Flights overlap at a busy entrance, so their number is -ln(1 - p) where a share p of the seconds
 * has one. This is the first three terms of that series, which stay finite at a p of 1. */
static int16_t log_flight_q8(const hvt_hour_counts *counts) {
    const uint64_t p =
        (uint64_t)counts->bee_shares_q12 * (ONE_Q16 / ONE_Q12) / counts->bursts + ONE_Q16 / 100;
    return (int16_t)hvt_log_ratio_q8(p + (p * p >> 16) / 2 + (p * p * p >> 32) / 3, ONE_Q16);
}

/* One drone second is added, since the logarithm of a small count is otherwise too low on
 * average. */
static void measure_drones(const day_sums *sums, hvt_day *day) {
    const hvt_hour_counts *const counts = &sums->counts;
    day->measures_q8[HVT_MEASURE_DRONE_RATIO] =
        log_share_q8((uint64_t)(counts->drone_s + 1) * 64, sums->worker_s_q6);
    day->measures_q8[HVT_MEASURE_DRONE_RATE] =
        log_share_q8((uint64_t)(counts->any_drone_s + 1) * 64 * RATE_SCALE, sums->heard_s_q6);
}

static void fit_hours(const hvt_hour_sums *sums, hvt_day *day) {
    if (sums->bees == 0) {
        return;
    }
    const int64_t squares = sums->bees_xx - sums->bees_x * sums->bees_x / sums->bees;
    const int64_t products = sums->drones_x - sums->drones * sums->bees_x / sums->bees;
    day->timely_weight_s = (uint16_t)hvt_saturate(squares / (64 * 64), INT16_MAX);
    if (day->timely_weight_s > 0) {
        day->timely_bp =
            (int16_t)hvt_saturate(products * 64 * HVT_INDEX_SCALE / squares, INT16_MAX);
    }
}

bool hvt_day_finish(hvt_day_counter *counter, hvt_day *day, hvt_verdict *verdict) {
    const hvt_day_counts *const today = &counter->today;
    const int was_ahead_h = counter->ahead_h;
    const bool is_spread = __builtin_popcount(today->hours_heard) > SPREAD_HOURS;
    const bool by_afternoon = find_afternoon(counter, is_spread);
    const day_sums sums = sum_hours(counter, by_afternoon);
    const hvt_hour_counts *const counts = &sums.counts;
    const bool has_flight = counts->bursts > 0 && (by_afternoon || !is_spread);
    *day = (hvt_day){
        .bee_s = (uint16_t)hvt_saturate(counts->bee_s, UINT16_MAX),
        .drone_s = (uint16_t)hvt_saturate(counts->drone_s, UINT16_MAX),
        .has_morning = today->morning_bee_s > 0 && !is_spread,
    };
    measure_drones(&sums, day);
    day->measures_q8[HVT_MEASURE_FLIGHT] = has_flight ? log_flight_q8(counts) : HVT_NO_LEVEL;
    /* The regression went by the hours as they were known when the day began. */
    if (hvt_hours_apart(counter->ahead_h, was_ahead_h) <= 1) {
        fit_hours(&today->by_hour, day);
    }

    verdict->bee_s = counts->bee_s;
    verdict->drone_s = counts->drone_s;
    verdict->heard_s = today->heard_s;
    verdict->morning_bee_s = today->morning_bee_s;
    verdict->morning_drone_s = today->morning_drone_s;
    verdict->hornet_s = today->hornet_s;
    memset(&counter->today, 0, sizeof counter->today);
    const int32_t fewest_s = hvt_max(is_spread ? FEWEST_SPREAD_BEE_S : FEWEST_BEE_S,
                                     (int32_t)(counts->heard_s / HEARD_A_BEE_S));
    return counts->bee_s >= (uint32_t)hvt_min(fewest_s, ENOUGH_BEE_S);
}
