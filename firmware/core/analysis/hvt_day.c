#include "analysis/hvt_day.h"

#include <string.h>

#include "analysis/hvt_trend.h"
#include "dsp/hvt_fixed.h"

enum {
    HOUR_S = 3600,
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
    /* A shorter burst, such as the end of a recording, says too little about a rate. */
    SHORTEST_RATE_S = 5,
    /* A day's drones are as many as would fly in this many hours of a typical afternoon. */
    DRONE_HOURS = 6,
    /* About this share of the workers is called a drone, at any hour. */
    MISTAKES_BP = 90,
    /* Listening that is spread wider takes in hours at which few bees fly. It may also be a
     * recorder's in a wrong time zone, whose mornings are no control. */
    SPREAD_HOURS = 8,
    /* Added to each day's share of drones, so that a step from none to a handful does not look like
     * a large rise. */
    FEWEST_DRONES_BP = 30,
    /* Drones per second are fewer than drones per worker. They are multiplied by this, so that the
     * addition above stays as small for them. */
    RATE_SCALE = 4,
    ONE_Q16 = 1 << 16,
};

/* How much drones fly at each full hour, where 64 is a typical afternoon hour. It is a bell curve
 * around 15:30. */
static const uint8_t drone_hours_q6[25] = {[11] = 2, 8, 27, 58, 86, 86, 58, 27, 8, 2};

static int32_t drone_hour_q6(uint32_t second_of_day) {
    const uint8_t *const around = &drone_hours_q6[second_of_day / HOUR_S];
    return around[0] + (around[1] - around[0]) * (int32_t)(second_of_day % HOUR_S) / HOUR_S;
}

bool hvt_bees_flew(uint32_t bee_s, uint32_t counted_s) {
    return bee_s > 0 && bee_s * SPARSEST_FLIGHT >= counted_s;
}

static void add_to_sums(hvt_day_sums *sums, const hvt_record *burst, uint32_t weight_q6) {
    const uint32_t drone_s = burst->counts[1], bee_s = burst->counts[0] + drone_s;
    const uint32_t counted_s = bee_s + burst->counts[2];
    sums->heard_s += counted_s;
    if (hvt_bees_flew(bee_s, counted_s)) {
        sums->flown_s += counted_s;
        sums->bee_s += bee_s;
        sums->drone_s += drone_s;
        sums->worker_s_q6 += burst->counts[0] * weight_q6;
    }
    if (counted_s >= SHORTEST_RATE_S) {
        sums->bursts++;
        sums->bursts_q6 += weight_q6;
        sums->bee_shares_q16 += (uint64_t)bee_s * ONE_Q16 / counted_s;
        sums->drone_shares_q16 += (uint64_t)drone_s * ONE_Q16 / counted_s;
    }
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
    const bool is_control = burst->kind == HVT_RECORD_KIND_CONTROL;
    const bool flew = hvt_bees_flew(bee_s, counted_s);
    const bool has_time = burst->time_quality != HVT_TIME_QUALITY_LOST &&
                          burst->time_quality != HVT_TIME_QUALITY_DOUBTFUL;
    const int32_t hour_q6 = drone_hour_q6(second_of_day);
    today->heard_s += counted_s;
    if (flew && has_time) {
        add_by_hour(&today->by_hour, bee_s, drone_s, hour_q6);
        if (second_of_day < AFTERNOON_FROM_S) {
            today->morning_bee_s += bee_s;
            today->morning_drone_s += drone_s;
        }
    }
    if (is_control) {
        return;
    }
    today->time_uncertain |= !has_time || burst->time_quality == HVT_TIME_QUALITY_ESTIMATED;
    today->hours_heard |= 1u << second_of_day / HOUR_S;
    today->hours_flown |= (uint32_t)flew << second_of_day / HOUR_S;
    add_to_sums(&today->all, burst, 64);
    if (second_of_day >= AFTERNOON_FROM_S && second_of_day < AFTERNOON_UNTIL_S) {
        /* The hour is weighted by how much drones fly in it. A quarter of the weight is the same at
         * every hour, since the model's mistakes are. */
        add_to_sums(&today->afternoon, burst, (uint32_t)(3 * hour_q6 + 64) / 4);
    }
}

void hvt_day_restart(hvt_day_counter *counter) {
    counter->today = (hvt_day_counts){.hornet_s = counter->today.hornet_s};
}

static uint32_t add_activity(uint32_t activity, const hvt_day_sums *sums) {
    return activity - activity / FADING_DAYS + sums->bee_s + DRONE_WEIGHT * sums->drone_s;
}

static bool can_trust_hours(hvt_day_counter *counter) {
    if (counter->today.time_uncertain) {
        return false;
    }
    counter->afternoon_activity =
        add_activity(counter->afternoon_activity, &counter->today.afternoon);
    counter->all_activity = add_activity(counter->all_activity, &counter->today.all);
    return (uint64_t)counter->afternoon_activity * 100 >=
           (uint64_t)counter->all_activity * AFTERNOON_PERCENT;
}

static int16_t log_share_q8(uint64_t part, uint64_t whole) {
    const uint64_t scaled = part * HVT_INDEX_SCALE + (whole + 1) * FEWEST_DRONES_BP;
    return (int16_t)hvt_log_ratio_q8(scaled, (whole + 1) * HVT_INDEX_SCALE);
}

/* Flights overlap at a busy entrance, so their number is -ln(1 - p) where a share p of the seconds
 * has one. This is the first three terms of that series, which stay finite at a p of 1. */
static int16_t log_flight_q8(const hvt_day_sums *sums) {
    const uint64_t p = sums->bee_shares_q16 / sums->bursts + ONE_Q16 / 100;
    return (int16_t)hvt_log_ratio_q8(p + (p * p >> 16) / 2 + (p * p * p >> 32) / 3, ONE_Q16);
}

/* One drone second is added, since the logarithm of a small count is otherwise too low on
 * average. */
static void measure_drones(const hvt_day_sums *sums, hvt_day *day) {
    const uint64_t one_more_q16 = (uint64_t)sums->bursts * ONE_Q16 / (sums->heard_s + 1);
    day->measures_q8[HVT_MEASURE_DRONE_RATIO] =
        log_share_q8((uint64_t)(sums->drone_s + 1) * 64, sums->worker_s_q6);
    day->measures_q8[HVT_MEASURE_DRONE_RATE] = log_share_q8(
        (sums->drone_shares_q16 + one_more_q16) * RATE_SCALE, sums->bursts_q6 * (ONE_Q16 / 64));
}

/* Nothing says which of the hours were the drones'. Had the sensor kept to those, it would have
 * heard more of them, but no more mistakes. */
static void measure_without_hours(const hvt_day_sums *sums, int hours_flown, hvt_day *day) {
    const uint64_t counted_q6 = (uint64_t)(sums->drone_s + 1) * 64;
    const uint64_t mistakes_q6 = sums->worker_s_q6 * MISTAKES_BP / HVT_INDEX_SCALE;
    const uint64_t real_q6 = counted_q6 > mistakes_q6 ? counted_q6 - mistakes_q6 : 0;
    const uint32_t more_hours = (uint32_t)hvt_max(0, hours_flown - DRONE_HOURS);
    const uint64_t drones_q6 = counted_q6 + real_q6 * more_hours / DRONE_HOURS;
    day->measures_q8[HVT_MEASURE_DRONE_RATIO] = log_share_q8(drones_q6, sums->worker_s_q6);
    day->measures_q8[HVT_MEASURE_DRONE_RATE] =
        log_share_q8(drones_q6 * RATE_SCALE, (uint64_t)sums->flown_s * 64);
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
    const bool by_afternoon = can_trust_hours(counter);
    const hvt_day_sums sums = by_afternoon ? today->afternoon : today->all;
    const bool is_spread = __builtin_popcount(today->hours_heard) > SPREAD_HOURS;
    const bool has_flight = sums.bursts > 0 && (by_afternoon || !is_spread);
    *day = (hvt_day){
        .bee_s = (uint16_t)hvt_saturate(sums.bee_s, UINT16_MAX),
        .drone_s = (uint16_t)hvt_saturate(sums.drone_s, UINT16_MAX),
        .has_morning = today->morning_bee_s > 0 && !is_spread,
    };
    if (!by_afternoon && __builtin_popcount(today->hours_heard) > DRONE_HOURS) {
        measure_without_hours(&sums, __builtin_popcount(today->hours_flown), day);
    } else {
        measure_drones(&sums, day);
    }
    day->measures_q8[HVT_MEASURE_FLIGHT] = has_flight ? log_flight_q8(&sums) : HVT_NO_LEVEL;
    fit_hours(&today->by_hour, day);

    verdict->bee_s = sums.bee_s;
    verdict->drone_s = sums.drone_s;
    verdict->heard_s = today->heard_s;
    verdict->morning_bee_s = today->morning_bee_s;
    verdict->morning_drone_s = today->morning_drone_s;
    verdict->hornet_s = today->hornet_s;
    memset(&counter->today, 0, sizeof counter->today);
    const int32_t fewest_s = hvt_max(FEWEST_BEE_S, (int32_t)(sums.heard_s / HEARD_A_BEE_S));
    return sums.bee_s >= (uint32_t)hvt_min(fewest_s, ENOUGH_BEE_S);
}
