/* A rise must show both per worker and per second. Fewer workers lift only the first, and fine
 * weather only the second. benchmarks/season.py measures these rules.
 *
 * In the thresholds, RATIO is drones per worker and RATE is drones per second. A PERCENT of either
 * is what the recent days must reach of the days before, and ERRORS_X10 is how many tenths of its
 * standard error that step must be. WORKERS_LEFT is how far the workers may have fallen meanwhile.
 */
#include "analysis/hvt_drones.h"

#include "dsp/hvt_fixed.h"

/* How much a measure is expected to vary from day to day, beyond the chance in its counts. */
enum {
    OWN_SPREAD_PERCENT = 30,
    RELATIVE_SPREAD_PERCENT = 25,
    FEWEST_RECENT_DAYS = 3,
};

/* The season begins. */
enum {
    SEASON_FEWEST_BEFORE_DAYS = 4,
    SEASON_MOST_RECENT_DAYS = 21,
    SEASON_RATIO_PERCENT = 150,
    SEASON_ERRORS_X10 = 27,
    SEASON_RATE_PERCENT = 190,
    SEASON_RATE_ERRORS_X10 = 46,
    /* Below this index, a spell of a model's mistakes looks like a spring. */
    SEASON_LEAST_BP = 300,
    /* A colony with few drones has a season too, once it has outlasted such a spell. */
    MODEST_LEAST_BP = 120,
    MODEST_FEWEST_DAYS = 12,
    /* This many are a season without any rise, if they keep to the afternoon. */
    MANY_DRONES_BP = 370,
    MANY_DRONES_DAYS = 9,
    MANY_DRONES_RATE_PERCENT = 150,
    MANY_DRONES_PROOF_X10 = 30,
    /* No usable model reaches this index by mistakes alone. */
    SURELY_DRONES_BP = 900,
    /* Log odds, in tenths, that the hours must give for drones, or against them. */
    PROOF_X10 = 14,
    DISPROOF_X10 = -40,
    /* How much of a gradual rise is expected to show on either side of a change of model. */
    GRADUAL_PERCENT = 25,
    ANNOUNCED_DAYS = 10,
    /* How much of the index that began a season must be left after those days. */
    STAYED_PERCENT = 80,
};

/* The hive stands out. */
enum {
    RAISED_MOST_RECENT_DAYS = 9,
    RAISED_BEFORE_DAYS = 24,
    RAISED_FEWEST_BEFORE_DAYS = 5,
    /* A spring is expected to go on rising for this long after it has begun. */
    YOUNG_DAYS = 11,
    /* Without neighbours. YOUNG and GROWTH are explained at allowance_q8. */
    LONE_RATIO_PERCENT = 185,
    LONE_ERRORS_X10 = 30,
    LONE_RATE_PERCENT = 190,
    LONE_WORKERS_LEFT_PERCENT = 76,
    LONE_YOUNG_PERCENT = 290,
    LONE_GROWTH_PERCENT = 80,
    /* With them, a hive must rise against its own level, and relative to theirs. */
    OWN_RATIO_PERCENT = 180,
    OWN_RATE_PERCENT = 120,
    RELATIVE_RATIO_PERCENT = 165,
    RELATIVE_ERRORS_X10 = 27,
    RELATIVE_RATE_PERCENT = 180,
    RELATIVE_YOUNG_PERCENT = 240,
    RELATIVE_GROWTH_PERCENT = 80,
    /* A season that the neighbours have not joined after this many days stands out too. With only
     * one or two of them, they may just be late. */
    AHEAD_DAYS = 7,
    AHEAD_RATIO_PERCENT = 165,
    NEIGHBOURS_RATIO_PERCENT = 115,
    /* A new model may find more of the drones, so a rise across a change must be larger. */
    CHANGED_RATIO_PERCENT = 230,
    CHANGED_DAYS = 14,
    /* The alert ends when this many days are back within a third of the step. */
    CALM_DAYS = 4,
    /* An alert that has lasted this long ends, and the higher level becomes the hive's baseline. */
    LONGEST_RAISED_DAYS = 16,
    /* One day this far above the baseline is worth listening longer for. */
    SUSPECT_PERCENT = 180,
};

typedef struct {
    hvt_series ratio, rate;
} drone_series;

static void draw_series(const hvt_history *history, int days, bool relative, drone_series *series) {
    const int spread_percent = relative ? RELATIVE_SPREAD_PERCENT : OWN_SPREAD_PERCENT;
    hvt_history_series(history, days, HVT_MEASURE_DRONE_RATIO, relative, spread_percent,
                       &series->ratio);
    hvt_history_series(history, days, HVT_MEASURE_DRONE_RATE, relative, spread_percent,
                       &series->rate);
}

/* The log odds, in tenths, that the last days' index above `usual_bp` is drones and not a model's
 * mistakes. Drones would follow the hour of the day. */
static int32_t evidence_x10(const hvt_history *history, int days, int32_t usual_bp,
                            bool only_with_mornings) {
    const int32_t index_bp = hvt_history_index_bp(history, days, 0);
    /* About half of a low index is mistakes. */
    const int32_t without_bp = usual_bp / 2;
    const int32_t rise_bp = hvt_max(0, index_bp - usual_bp);
    int64_t sum = 0;
    for (int i = history->count - days; i < history->count; i++) {
        const hvt_day *const day = &history->days[i];
        /* Weather limits what one day can show, however long the sensor listens. */
        const int32_t weight_s = day->timely_weight_s * 1000 / (day->timely_weight_s + 1000);
        if (day->has_morning || !only_with_mornings) {
            sum += (int64_t)weight_s * (day->timely_bp - without_bp - rise_bp / 2);
        }
    }
    return (int32_t)(sum * rise_bp * 10 / (2 * hvt_max(index_bp, 1) * HVT_INDEX_SCALE));
}

/* Only mornings can speak against drones, since at some hives they may fly evenly all afternoon. */
static bool is_disproved(const hvt_history *history, int days, int32_t usual_bp) {
    return evidence_x10(history, days, usual_bp, true) < DISPROOF_X10;
}

/* The log odds, in tenths, that this step is part of a rise of `whole_q8`. A rise may also be
 * sudden, so no step speaks against it. */
static int32_t part_of_rise_x10(hvt_step step, int32_t whole_q8) {
    const int32_t part_q8 = whole_q8 * GRADUAL_PERCENT / 100;
    return hvt_max(
        0, (int32_t)((int64_t)10 * part_q8 * (step.size_q8 - part_q8 / 2) / step.variance_q16));
}

/* A new model makes one step, on the day it comes. A spring rises before and after that too. */
static int32_t gradual_x10(hvt_series series, int comparable, int32_t whole_q8) {
    int32_t sum_x10 = 0;
    if (comparable >= 4) {
        const int first_days = hvt_min(comparable / 2, 3);
        sum_x10 += part_of_rise_x10(hvt_series_step(&series, comparable - first_days, first_days),
                                    whole_q8);
    }
    series.count -= comparable;
    if (series.count >= HVT_BASELINE_DAYS) {
        sum_x10 += part_of_rise_x10(hvt_series_step(&series, 3, series.count), whole_q8);
    }
    return sum_x10;
}

/* True if a rise across a change of model is more than the new model's mistakes. */
static bool is_proved(const hvt_history *history, const hvt_series *ratio, int recent,
                      int comparable) {
    const int32_t before_bp = hvt_history_index_bp(history, ratio->count - recent, recent);
    const int32_t size_q8 = hvt_series_step(ratio, recent, ratio->count).size_q8;
    return evidence_x10(history, recent, before_bp, false) +
               gradual_x10(*ratio, comparable, size_q8) >=
           PROOF_X10;
}

/* Looks for a rise in the last `days`. If the model changed among them, that alone could make a
 * step, so the hours of flight or a gradual climb must also speak for real drones. */
static bool has_risen(const hvt_history *history, int days, int comparable) {
    drone_series series;
    draw_series(history, days, false, &series);
    const int most_recent = hvt_min(SEASON_MOST_RECENT_DAYS, days - SEASON_FEWEST_BEFORE_DAYS);
    for (int recent = FEWEST_RECENT_DAYS; recent <= most_recent; recent++) {
        const hvt_step ratio = hvt_series_step(&series.ratio, recent, days);
        if (ratio.size_q8 < hvt_log_percent_q8(SEASON_RATIO_PERCENT) ||
            !hvt_step_exceeds(&ratio, SEASON_ERRORS_X10)) {
            continue;
        }
        const hvt_step rate = hvt_series_step(&series.rate, recent, days);
        const bool has_lasted = days == comparable && recent >= MODEST_FEWEST_DAYS;
        if (rate.size_q8 < hvt_log_percent_q8(SEASON_RATE_PERCENT) ||
            !hvt_step_exceeds(&rate, SEASON_RATE_ERRORS_X10) ||
            hvt_history_index_bp(history, recent, 0) <
                (has_lasted ? MODEST_LEAST_BP : SEASON_LEAST_BP)) {
            continue;
        }
        const int32_t before_bp = hvt_history_index_bp(history, days - recent, recent);
        if (days == comparable ? !is_disproved(history, recent, before_bp)
                               : is_proved(history, &series.ratio, recent, comparable)) {
            return true;
        }
    }
    return false;
}

/* For a sensor that was mounted among drones, and for a spring too slow to show as a step. */
static bool has_many_drones(const hvt_history *history, int comparable) {
    if (comparable < HVT_BASELINE_DAYS) {
        return false;
    }
    /* The last days speak for themselves only if more drones fly in them. Otherwise they may just
     * have fewer workers, or be the luckiest of many. */
    int days = comparable;
    if (comparable >= MANY_DRONES_DAYS + SEASON_FEWEST_BEFORE_DAYS) {
        hvt_series rate;
        hvt_history_series(history, comparable, HVT_MEASURE_DRONE_RATE, false, OWN_SPREAD_PERCENT,
                           &rate);
        if (hvt_series_step(&rate, MANY_DRONES_DAYS, comparable).size_q8 >=
            hvt_log_percent_q8(MANY_DRONES_RATE_PERCENT)) {
            days = MANY_DRONES_DAYS;
        }
    }
    const int32_t index_bp = hvt_history_index_bp(history, days, 0);
    if (index_bp >= SURELY_DRONES_BP && comparable == history->count) {
        return !is_disproved(history, days, MANY_DRONES_BP / 4);
    }
    return index_bp >= MANY_DRONES_BP &&
           evidence_x10(history, days, MANY_DRONES_BP / 4, false) >= MANY_DRONES_PROOF_X10;
}

static uint8_t reason_for_season(const hvt_history *history, int comparable) {
    if (has_risen(history, comparable, comparable) ||
        (comparable < history->count && has_risen(history, history->count, comparable))) {
        return HVT_CAUSE_ROSE;
    }
    return has_many_drones(history, comparable) ? HVT_CAUSE_MANY_DRONES : HVT_CAUSE_NONE;
}

/* The part of a step that an ordinary spring explains. It is larger early in the season (YOUNG),
 * and where the days before the step were still rising (GROWTH). */
static int32_t allowance_q8(const hvt_step *step, int age_days, int young_percent,
                            int growth_percent) {
    return hvt_log_percent_q8(young_percent) * hvt_max(0, YOUNG_DAYS - age_days) / YOUNG_DAYS +
           hvt_max(0, step->growth_q8) * growth_percent / 100;
}

static bool stands_out_alone(const drone_series *own, int recent, int age_days) {
    hvt_step ratio = hvt_series_step(&own->ratio, recent, RAISED_BEFORE_DAYS);
    const hvt_step rate = hvt_series_step(&own->rate, recent, RAISED_BEFORE_DAYS);
    const int32_t workers_q8 = rate.size_q8 - ratio.size_q8;
    if (rate.size_q8 < hvt_log_percent_q8(LONE_RATE_PERCENT) ||
        workers_q8 < hvt_log_percent_q8(LONE_WORKERS_LEFT_PERCENT)) {
        return false;
    }
    ratio.size_q8 -= allowance_q8(&ratio, age_days, LONE_YOUNG_PERCENT, LONE_GROWTH_PERCENT);
    return ratio.size_q8 >= hvt_log_percent_q8(LONE_RATIO_PERCENT) &&
           hvt_step_exceeds(&ratio, LONE_ERRORS_X10);
}

/* Neighbours share the weather and the spring, so a smaller step is enough when it is measured
 * against them. */
static bool stands_out_among(const drone_series *own, const drone_series *relative, int recent,
                             int age_days) {
    hvt_step ratio = hvt_series_step(&relative->ratio, recent, RAISED_BEFORE_DAYS);
    ratio.size_q8 -=
        allowance_q8(&ratio, age_days, RELATIVE_YOUNG_PERCENT, RELATIVE_GROWTH_PERCENT);
    return ratio.size_q8 >= hvt_log_percent_q8(RELATIVE_RATIO_PERCENT) &&
           hvt_step_exceeds(&ratio, RELATIVE_ERRORS_X10) &&
           hvt_series_step(&relative->rate, recent, RAISED_BEFORE_DAYS).size_q8 >=
               hvt_log_percent_q8(RELATIVE_RATE_PERCENT) &&
           hvt_series_step(&own->rate, recent, RAISED_BEFORE_DAYS).size_q8 >=
               hvt_log_percent_q8(OWN_RATE_PERCENT);
}

static void raise_alert(hvt_drones *drones, const hvt_step *step, int recent, int before) {
    drones->raised_days = (uint8_t)recent;
    drones->raised_from_q8 = (int16_t)step->before_q8;
    drones->raised_by_q8 = (int16_t)step->size_q8;
    drones->baseline_bp = (uint16_t)hvt_history_index_bp(&drones->history, before, recent);
}

/* Looks among the last `days`, of which the last `comparable` had today's model. */
static void look_for_alert(hvt_drones *drones, int days, int comparable, bool has_neighbours) {
    const hvt_history *const history = &drones->history;
    drone_series own, relative;
    draw_series(history, days, false, &own);
    draw_series(history, has_neighbours ? days : 0, true, &relative);
    const int most_recent = hvt_min(RAISED_MOST_RECENT_DAYS, days - RAISED_FEWEST_BEFORE_DAYS);
    for (int recent = FEWEST_RECENT_DAYS; recent <= most_recent; recent++) {
        const hvt_step step = hvt_series_step(&own.ratio, recent, RAISED_BEFORE_DAYS);
        const int age_days = drones->season_days - recent;
        const bool changed = comparable < days;
        if (step.size_q8 >=
                hvt_log_percent_q8(changed ? CHANGED_RATIO_PERCENT : OWN_RATIO_PERCENT) &&
            (!changed || is_proved(history, &own.ratio, recent, comparable)) &&
            (relative.ratio.count >= recent + RAISED_FEWEST_BEFORE_DAYS
                 ? stands_out_among(&own, &relative, recent, age_days)
                 : stands_out_alone(&own, recent, age_days))) {
            raise_alert(drones, &step, recent, hvt_min(RAISED_BEFORE_DAYS, days - recent));
            return;
        }
    }
}

/* Some hive of every apiary is the first in spring, but the others soon follow it. A late hive also
 * rises alone, so this is only for neighbours whose own season has not begun. */
static void look_for_lead(hvt_drones *drones) {
    const int days = drones->history.count;
    drone_series own, relative;
    draw_series(&drones->history, days, false, &own);
    draw_series(&drones->history, days, true, &relative);
    if (relative.ratio.count < AHEAD_DAYS + RAISED_FEWEST_BEFORE_DAYS) {
        return;
    }
    const hvt_step step = hvt_series_step(&own.ratio, AHEAD_DAYS, days);
    const int32_t lead_q8 = hvt_series_step(&relative.ratio, AHEAD_DAYS, days).size_q8;
    if (step.size_q8 >= hvt_log_percent_q8(AHEAD_RATIO_PERCENT) &&
        step.size_q8 - lead_q8 < hvt_log_percent_q8(NEIGHBOURS_RATIO_PERCENT)) {
        raise_alert(drones, &step, AHEAD_DAYS, days - AHEAD_DAYS);
    }
}

/* Only days with the model that set the alert off can show that it is over. */
static void follow_alert(hvt_drones *drones, int comparable) {
    hvt_history *const history = &drones->history;
    int32_t sum_q8 = 0;
    for (int i = history->count - CALM_DAYS; i < history->count; i++) {
        sum_q8 += history->days[i].measures_q8[HVT_MEASURE_DRONE_RATIO];
    }
    const int raised_days = ++drones->raised_days;
    if (comparable > raised_days &&
        sum_q8 / CALM_DAYS < drones->raised_from_q8 + drones->raised_by_q8 / 3) {
        /* The days of the alert are dropped, so that they do not lift a later baseline. */
        history->count = (uint8_t)(history->count - raised_days);
        drones->season_days = (uint16_t)hvt_max(1, drones->season_days - raised_days);
        drones->announcing = false;
        drones->raised_days = 0;
    } else if (raised_days >= LONGEST_RAISED_DAYS) {
        hvt_history_keep(history, raised_days);
        drones->raised_days = 0;
    }
}

void hvt_drones_judge(hvt_drones *drones, const hvt_day *day) {
    hvt_history *const history = &drones->history;
    hvt_history_add(history, day);
    const int comparable = hvt_history_comparable(history);
    drones->season_days += drones->season_days > 0;
    drones->announcing &= drones->season_days <= ANNOUNCED_DAYS;
    if (drones->raised_days > 0) {
        follow_alert(drones, comparable);
        return;
    }
    /* If the drones did not stay, the rise was chance. The real start of the season can then still
     * be announced. */
    if (drones->season_days == ANNOUNCED_DAYS + 1 &&
        hvt_history_index_bp(history, ANNOUNCED_DAYS, 0) < drones->season_least_bp) {
        drones->season_days = 0;
        return;
    }
    if (drones->season_days == 0) {
        drones->season_cause = reason_for_season(history, comparable);
        drones->announcing = drones->season_cause != HVT_CAUSE_NONE;
        const int32_t found_bp =
            hvt_max(hvt_history_index_bp(history, hvt_min(comparable, FEWEST_RECENT_DAYS), 0),
                    hvt_history_index_bp(history, hvt_min(comparable, MODEST_FEWEST_DAYS), 0));
        drones->season_least_bp =
            (uint16_t)hvt_min(SEASON_LEAST_BP, found_bp * STAYED_PERCENT / 100);
        /* Where many drones were found without a rise, the season began some days ago. */
        const bool from_start = drones->season_cause == HVT_CAUSE_MANY_DRONES;
        drones->season_days = (uint16_t)(from_start ? FEWEST_RECENT_DAYS + 2 : drones->announcing);
    }
    /* The days whose rise showed that the season had begun count as part of it. */
    const int in_season = drones->season_days + FEWEST_RECENT_DAYS - 1;
    const int days = drones->season_days > 0 ? hvt_min(comparable, in_season) : comparable;
    drones->has_baseline = comparable >= HVT_BASELINE_DAYS;
    drones->baseline_bp =
        (uint16_t)hvt_history_index_bp(history, hvt_min(days, RAISED_BEFORE_DAYS), 0);
    drones->is_suspect = hvt_history_index_bp(history, 1, 0) * 100 >=
                         hvt_max(drones->baseline_bp, SEASON_LEAST_BP) * SUSPECT_PERCENT;
    if (drones->season_days > 0) {
        const bool has_neighbours = day->neighbours_q8[HVT_MEASURE_DRONE_RATIO] != HVT_NO_LEVEL;
        const int most_days = RAISED_BEFORE_DAYS + RAISED_MOST_RECENT_DAYS;
        const int all_days = hvt_min(hvt_min(history->count, in_season), most_days);
        look_for_alert(drones, hvt_min(days, most_days), comparable, has_neighbours);
        /* Soon after a change, the only baseline is from before it. */
        if (drones->raised_days == 0 && comparable < hvt_min(all_days, CHANGED_DAYS)) {
            look_for_alert(drones, all_days, comparable, has_neighbours);
        }
        if (drones->raised_days == 0 && day->neighbours >= HVT_MANY_NEIGHBOURS &&
            !day->neighbours_in_season && drones->announcing && drones->season_days >= AHEAD_DAYS) {
            look_for_lead(drones);
        }
    }
}
