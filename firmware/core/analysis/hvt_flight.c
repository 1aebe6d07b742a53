#include "analysis/hvt_flight.h"

#include "analysis/hvt_trend.h"
#include "dsp/hvt_fixed.h"

enum {
    FEWEST_LOW_DAYS = 3,
    MOST_LOW_DAYS = 8,
    USUAL_DAYS = 20,
    /* Against neighbours, who share the weather. */
    AMONG_FEWEST_USUAL_DAYS = 6,
    AMONG_SPREAD_PERCENT = 12,
    AMONG_LEFT_PERCENT = 65,
    AMONG_ERRORS_X10 = 35,
    /* One or two neighbours may have grown instead, so the hive's own flight must fall too. */
    OWN_LEFT_PERCENT = 85,
    /* Alone, a cool spell looks the same, so the hive's own poorest days set the limit. */
    ALONE_FEWEST_USUAL_DAYS = 12,
    ALONE_SPREAD_PERCENT = 25,
    ALONE_LEFT_PERCENT = 71,
    /* Three days in a row are seldom as poor as the three poorest of all. */
    DEPTH_PERCENT = 80,
    /* A short history has not met the worst weather yet. With this many days, the depth doubles. */
    SHORT_HISTORY_DAYS = 8,
    /* A swarm leaves within the hour, and a cool spell often shows on the day before. */
    DAY_BEFORE_PERCENT = 30,
    /* How much further flight must fall, by the odds of a swarm. */
    LIKELY_MARGIN_PERCENT = 113,
    POSSIBLE_MARGIN_PERCENT = 145,
    /* A swarm leaves more than this. With less, it has more likely rained for most of the day. */
    ALONE_RAIN_PERCENT = 27,
    /* After this long the lower level is the hive's own. */
    LONGEST_FALLEN_DAYS = 12,
};

static void keep_last(hvt_flight *flight, int days) {
    const int dropped = hvt_max(0, flight->count - days);
    flight->count = (uint8_t)(flight->count - dropped);
    for (int i = 0; i < flight->count; i++) {
        flight->days[i] = flight->days[i + dropped];
    }
}

static void draw_series(const hvt_flight *flight, bool relative, hvt_series *series) {
    series->count = 0;
    for (int i = 0; i < flight->count; i++) {
        const hvt_flight_day *const day = &flight->days[i];
        if (!relative || day->neighbours_q8 != HVT_NO_LEVEL) {
            /* A day on which nothing flew has few seconds, and is sure all the same. */
            hvt_series_add(series, day->own_q8 - (relative ? day->neighbours_q8 : 0),
                           (uint32_t)hvt_max(day->bee_s, 100),
                           relative ? AMONG_SPREAD_PERCENT : ALONE_SPREAD_PERCENT);
        }
    }
}

static bool has_fallen(const hvt_step *step, int left_percent, int errors_x10) {
    return step->size_q8 <= hvt_log_percent_q8(left_percent) && hvt_step_exceeds(step, errors_x10);
}

static bool is_beyond_weather(const hvt_series *own, int low, const hvt_step *step,
                              hvt_swarm_odds odds) {
    const int usual = own->count - low;
    const int32_t depth_q8 = hvt_series_depth_q8(own, usual) * (usual + SHORT_HISTORY_DAYS) / usual;
    const int32_t day_before_q8 = step->before_q8 - own->values_q8[usual - 1];
    const int32_t weather_q8 =
        (depth_q8 * DEPTH_PERCENT + day_before_q8 * DAY_BEFORE_PERCENT) / 100;
    const int margin = odds == HVT_SWARM_LIKELY ? LIKELY_MARGIN_PERCENT : POSSIBLE_MARGIN_PERCENT;
    return has_fallen(step, ALONE_LEFT_PERCENT, 0) &&
           -step->size_q8 >= weather_q8 + hvt_log_percent_q8(margin);
}

static void look_for_fall(hvt_flight *flight, int neighbours, hvt_swarm_odds odds) {
    hvt_series own, relative;
    draw_series(flight, false, &own);
    draw_series(flight, true, &relative);
    for (int low = FEWEST_LOW_DAYS; low <= MOST_LOW_DAYS; low++) {
        const bool among = neighbours > 0 && relative.count >= low + AMONG_FEWEST_USUAL_DAYS;
        if (!among && (odds == HVT_SWARM_RULED_OUT || own.count < low + ALONE_FEWEST_USUAL_DAYS)) {
            return;
        }
        const hvt_step alone = hvt_series_step(&own, low, USUAL_DAYS);
        const hvt_step step = among ? hvt_series_step(&relative, low, USUAL_DAYS) : alone;
        if (among
                ? has_fallen(&step, AMONG_LEFT_PERCENT, AMONG_ERRORS_X10) &&
                      (neighbours >= HVT_MANY_NEIGHBOURS || has_fallen(&alone, OWN_LEFT_PERCENT, 0))
                : is_beyond_weather(&own, low, &step, odds)) {
            flight->fallen_days = (uint8_t)low;
            flight->is_relative = among;
            flight->fell_from_q8 = (int16_t)step.before_q8;
            flight->fell_by_q8 = (int16_t)step.size_q8;
            return;
        }
    }
}

static void follow_fall(hvt_flight *flight) {
    hvt_series series;
    draw_series(flight, flight->is_relative, &series);
    int32_t sum_q8 = 0;
    for (int i = hvt_max(0, series.count - FEWEST_LOW_DAYS); i < series.count; i++) {
        sum_q8 += series.values_q8[i] - flight->fell_from_q8;
    }
    const int fallen_days = ++flight->fallen_days;
    if (sum_q8 / FEWEST_LOW_DAYS > flight->fell_by_q8 / 3) {
        /* The low days are no part of the usual flight. */
        flight->count = (uint8_t)(flight->count - fallen_days);
        flight->fallen_days = 0;
    } else if (fallen_days >= LONGEST_FALLEN_DAYS) {
        keep_last(flight, fallen_days);
        flight->fallen_days = 0;
    }
}

static bool looks_like_rain(const hvt_flight *flight, const hvt_day *day) {
    int32_t above_q8 = 0;
    for (int i = 0; i < flight->count; i++) {
        above_q8 += day->measures_q8[HVT_MEASURE_FLIGHT] - flight->days[i].own_q8;
    }
    return above_q8 < flight->count * hvt_log_percent_q8(ALONE_RAIN_PERCENT);
}

void hvt_flight_judge(hvt_flight *flight, const hvt_day *day, hvt_swarm_odds odds) {
    if (day->neighbours == 0 && looks_like_rain(flight, day)) {
        return;
    }
    keep_last(flight, HVT_FLIGHT_DAYS - 1);
    flight->days[flight->count++] = (hvt_flight_day){
        day->measures_q8[HVT_MEASURE_FLIGHT], day->neighbours_q8[HVT_MEASURE_FLIGHT], day->bee_s};
    if (flight->fallen_days > 0) {
        follow_fall(flight);
    } else {
        look_for_fall(flight, day->neighbours, odds);
    }
}
