#include "analysis/hvt_index.h"

#include <string.h>

#include "dsp/hvt_fixed.h"
#include "formats/hvt_settings.h"
#include "storage/hvt_record.h"

enum {
    DAY_S = 86400,
    /* Setting the clock may turn it back across midnight. That begins no new day. */
    MOST_DAYS_BACK = 4,
    /* After this long without flight, the season so far is forgotten, as for a new colony. */
    FORGET_AFTER_DAYS = 60,
    /* A season ends after this long, so that hives without a winter get a new one each year too. */
    LONGEST_SEASON_DAYS = 270,
    /* If a calibration finds the workers this much louder or fainter, the microphone has moved. */
    MOVED_DB_Q8 = 6 * 256,
    /* Most swarms have left about two months after the first drones. These are flying days. */
    MOST_SWARMS_DAYS = 50,
    WINTER_AFTER_DAYS = 7,
    LAST_WEEK = 0x7F,
    SPRING_FLYING_DAYS = 4,
    /* A model calls some noise a hornet, so a hornet day needs more than that. */
    HORNET_PERCENT = 2,
    FEWEST_HORNET_S = 10,
    RECURRING_DAYS = 3,
    /* A warm afternoon lifts a cell's voltage a little, and must not end the warning. */
    RECHARGED_MV = 100,
};

static void start_colony(hvt_index *index) {
    memset(&index->colony, 0, sizeof index->colony);
    hvt_mic_health_start(&index->colony.health);
    index->verdict = (hvt_verdict){
        .index_bp = HVT_NO_INDEX,
        .baseline_bp = HVT_NO_INDEX,
        .level_change_db_q8 = HVT_NO_LEVEL,
        .tilt_change_db_q8 = HVT_NO_LEVEL,
        .measures_q8 = {HVT_NO_LEVEL, HVT_NO_LEVEL, HVT_NO_LEVEL},
    };
}

void hvt_index_start(hvt_index *index) {
    memset(index, 0, sizeof *index);
    index->calibrated_level_db_q8 = HVT_NO_LEVEL;
    start_colony(index);
}

static void forget_season(hvt_colony *colony) {
    memset(&colony->drones, 0, sizeof colony->drones);
    memset(&colony->flight, 0, sizeof colony->flight);
}

static bool is_in(const hvt_index *index, hvt_months months) {
    return hvt_calendar_is_in(&index->calendar, index->day, months);
}

static void follow_winter(hvt_index *index, bool neighbours_fly) {
    hvt_colony *const colony = &index->colony;
    const hvt_mic_health *const health = &colony->health;
    if (colony->is_winter) {
        colony->is_winter =
            __builtin_popcount(colony->flown_days & LAST_WEEK) < SPRING_FLYING_DAYS &&
            is_in(index, HVT_MONTHS_WINTER_LASTS);
    } else if (!neighbours_fly && health->beeless_days >= WINTER_AFTER_DAYS) {
        colony->is_winter = is_in(index, HVT_MONTHS_WINTER_BEGINS);
    }
    if (colony->is_winter) {
        forget_season(colony);
    }
    if (colony->is_winter || (!neighbours_fly && is_in(index, HVT_MONTHS_WINTER_BEGINS))) {
        hvt_mic_health_excuse(&colony->health, colony->is_winter);
    }
}

static void judge_drones(hvt_index *index, const hvt_day *day) {
    hvt_colony *const colony = &index->colony;
    if (colony->drones.season_days > 0 && index->day - colony->season_day > LONGEST_SEASON_DAYS) {
        forget_season(colony);
    }
    const bool had_begun = colony->drones.season_days > 0;
    hvt_drones_judge(&colony->drones, day);
    if (!had_begun && colony->drones.season_days > 0) {
        colony->season_day = index->day;
        if (colony->drones.season_cause == HVT_CAUSE_ROSE) {
            hvt_calendar_note_spring(&index->calendar, index->day);
        }
    }
}

static hvt_swarm_odds odds_of_swarm(const hvt_index *index) {
    if (!is_in(index, HVT_MONTHS_OF_ANY_SWARM)) {
        return HVT_SWARM_RULED_OUT;
    }
    const int season_days = index->colony.drones.season_days;
    /* A day's flight is less sure where the bees had to tell the time. */
    const bool has_time = index->colony.counter.ahead_h == 0;
    return has_time && season_days > 0 && season_days <= MOST_SWARMS_DAYS ? HVT_SWARM_LIKELY
                                                                          : HVT_SWARM_POSSIBLE;
}

static uint8_t notices_of(const hvt_index *index) {
    const hvt_colony *const colony = &index->colony;
    const uint8_t cause = colony->health.cause;
    const bool hornets = __builtin_popcount(colony->hornet_days & LAST_WEEK) >= RECURRING_DAYS;
    return (uint8_t)((colony->drones.raised_days > 0 ? HVT_NOTICE_RAISED : 0) |
                     (colony->flight.fallen_days > 0 ? HVT_NOTICE_FLIGHT_FELL : 0) |
                     (colony->drones.announcing ? HVT_NOTICE_SEASON_BEGUN : 0) |
                     (cause == HVT_CAUSE_UNRECOGNISED ? HVT_NOTICE_MODEL
                      : cause != HVT_CAUSE_NONE       ? HVT_NOTICE_MICROPHONE
                                                      : 0) |
                     (index->battery_low ? HVT_NOTICE_LOW_BATTERY : 0) |
                     (hornets ? HVT_NOTICE_HORNETS : 0));
}

static void conclude(hvt_verdict *verdict, uint8_t state, uint8_t cause) {
    verdict->state = state;
    verdict->cause = cause;
}

static void choose_state(hvt_index *index) {
    const hvt_colony *const colony = &index->colony;
    const hvt_drones *const drones = &colony->drones;
    hvt_verdict *const verdict = &index->verdict;
    const uint8_t notices = verdict->notices = notices_of(index);
    verdict->alert = (notices & HVT_NOTICE_RAISED) != 0;
    verdict->baseline_bp = drones->has_baseline ? drones->baseline_bp : HVT_NO_INDEX;
    verdict->excess_q8 = verdict->alert                     ? drones->raised_by_q8
                         : notices & HVT_NOTICE_FLIGHT_FELL ? colony->flight.fell_by_q8
                                                            : 0;
    if (colony->health.cause != HVT_CAUSE_NONE) {
        conclude(verdict, HVT_STATE_CHECK_MICROPHONE, colony->health.cause);
    } else if (verdict->alert) {
        conclude(verdict, HVT_STATE_RAISED, HVT_CAUSE_ROSE);
    } else if (notices & HVT_NOTICE_FLIGHT_FELL) {
        conclude(verdict, HVT_STATE_FLIGHT_FELL, HVT_CAUSE_NONE);
    } else if (notices & HVT_NOTICE_LOW_BATTERY) {
        conclude(verdict, HVT_STATE_LOW_BATTERY, HVT_CAUSE_NONE);
    } else if (notices & HVT_NOTICE_SEASON_BEGUN) {
        conclude(verdict, HVT_STATE_SEASON_BEGUN, drones->season_cause);
    } else if (colony->is_winter) {
        conclude(verdict, HVT_STATE_WINTER, HVT_CAUSE_NONE);
    } else if (!verdict->flying) {
        conclude(verdict, HVT_STATE_TOO_LITTLE_DATA, HVT_CAUSE_FEW_BEES);
    } else if (!drones->has_baseline) {
        const bool changed = hvt_history_comparable(&drones->history) < drones->history.count;
        conclude(verdict, HVT_STATE_LEARNING, changed ? HVT_CAUSE_CHANGED : HVT_CAUSE_NONE);
    } else {
        conclude(verdict, HVT_STATE_NORMAL, HVT_CAUSE_NONE);
    }
}

static uint8_t push_day(uint8_t days, bool today) {
    return (uint8_t)(days << 1 | today);
}

static void finish_day(hvt_index *index) {
    hvt_colony *const colony = &index->colony;
    hvt_verdict *const verdict = &index->verdict;
    const hvt_neighbours *const neighbours = &index->neighbours;
    const bool has_neighbours = neighbours->day == index->day && neighbours->listening > 0;
    const bool neighbours_fly = has_neighbours && 2 * neighbours->flying > neighbours->listening;
    if (index->day - colony->last_flying_day > FORGET_AFTER_DAYS) {
        forget_season(colony);
    }

    hvt_day day;
    const bool bees_flew = hvt_day_finish(&colony->counter, &day, verdict);
    const bool flying =
        hvt_mic_health_finish_day(&colony->health, bees_flew, neighbours_fly, verdict);
    /* A day on which only the neighbours flew is evidence that this hive's flight has fallen,
     * provided that its microphone works. */
    const bool stayed_in = !bees_flew && neighbours_fly && verdict->heard_s > 0 &&
                           colony->health.cause == HVT_CAUSE_NONE &&
                           colony->health.silent_days == 0 && colony->health.loud_days == 0;
    verdict->day = (uint16_t)index->day;
    verdict->flying = flying;
    verdict->changes = day.changes = index->changes;
    day.neighbours = has_neighbours ? neighbours->flying : 0;
    day.neighbours_in_season = has_neighbours && 2 * neighbours->in_season >= neighbours->flying;
    verdict->index_bp =
        flying ? (uint16_t)((uint64_t)verdict->drone_s * HVT_INDEX_SCALE / verdict->bee_s)
               : HVT_NO_INDEX;
    for (int measure = 0; measure < HVT_MEASURES; measure++) {
        verdict->measures_q8[measure] = flying ? day.measures_q8[measure] : HVT_NO_LEVEL;
        day.neighbours_q8[measure] =
            has_neighbours ? neighbours->measures_q8[measure] : HVT_NO_LEVEL;
    }
    colony->flown_days = push_day(colony->flown_days, flying);
    colony->hornet_days = push_day(colony->hornet_days, verdict->hornet_s >= FEWEST_HORNET_S &&
                                                            verdict->hornet_s * 100 >=
                                                                verdict->heard_s * HORNET_PERCENT);
    if (flying || colony->health.cause == HVT_CAUSE_NONE) {
        hvt_calendar_note_day(&index->calendar, index->day, flying);
    }
    /* When no hive of the apiary is heard to fly, it is the weather that is silent. */
    if (has_neighbours && neighbours->flying == 0) {
        hvt_mic_health_excuse_quiet(&colony->health);
    }
    follow_winter(index, neighbours_fly);
    if (flying && !colony->is_winter) {
        colony->last_flying_day = index->day;
        judge_drones(index, &day);
    }
    if ((has_neighbours ? neighbours_fly && (flying || stayed_in) : flying) && !colony->is_winter &&
        day.measures_q8[HVT_MEASURE_FLIGHT] != HVT_NO_LEVEL) {
        hvt_flight_judge(&colony->flight, &day, odds_of_swarm(index));
    }
    choose_state(index);
}

static uint32_t local_time_s(const hvt_index *index, uint32_t time_s) {
    const int64_t local_s = (int64_t)time_s + 60 * index->calendar.utc_offset_min;
    return local_s < 0 ? 0 : local_s > UINT32_MAX ? UINT32_MAX : (uint32_t)local_s;
}

uint32_t hvt_index_weight_q6(const hvt_index *index, uint32_t time_s) {
    return hvt_day_weight_q6(&index->colony.counter, local_time_s(index, time_s) % DAY_S);
}

static int32_t local_day(const hvt_index *index, uint32_t time_s) {
    return (int32_t)(local_time_s(index, time_s) / DAY_S);
}

bool hvt_index_reach(hvt_index *index, uint32_t time_s) {
    const int32_t day = local_day(index, time_s);
    if (!index->started || (day <= index->day && day >= index->day - MOST_DAYS_BACK)) {
        return false;
    }
    /* A day without a burst gets no verdict, just as when the log is fed again. */
    const bool listened = index->listened_today;
    if (listened) {
        finish_day(index);
    }
    for (int32_t skipped = listened; skipped < hvt_min(day - index->day, 8); skipped++) {
        index->colony.flown_days = push_day(index->colony.flown_days, false);
        index->colony.hornet_days = push_day(index->colony.hornet_days, false);
    }
    index->listened_today = false;
    index->day = day;
    return listened;
}

/* Another model, or another place for the microphone, counts on another scale. */
static void note_changes(hvt_index *index, const hvt_record *burst) {
    const int32_t level_q8 = burst->calibrated_level_db_q8;
    const int32_t moved_q8 = level_q8 - index->calibrated_level_db_q8;
    const bool moved = level_q8 != HVT_NO_LEVEL && index->calibrated_level_db_q8 != HVT_NO_LEVEL &&
                       hvt_max(moved_q8, -moved_q8) >= MOVED_DB_Q8;
    if (index->started && (moved || burst->model_id_bits != index->model_id_bits)) {
        index->changes++;
        hvt_day_restart(&index->colony.counter);
        memset(&index->colony.flight, 0, sizeof index->colony.flight);
    }
    index->model_id_bits = burst->model_id_bits;
    index->calibrated_level_db_q8 = (int16_t)level_q8;
}

static void add_burst(hvt_index *index, const hvt_record *burst) {
    hvt_colony *const colony = &index->colony;
    const uint32_t bee_s = (uint32_t)burst->counts[0] + burst->counts[1];
    note_changes(index, burst);
    if (!index->started) {
        index->started = true;
        index->day = index->first_day = local_day(index, burst->time_s);
    }
    index->listened_today = true;
    index->last_burst_s = burst->time_s;
    index->last_bee_s = bee_s;
    index->last_heard_s = bee_s + burst->counts[2];
    hvt_day_add(&colony->counter, burst, local_time_s(index, burst->time_s) % DAY_S);
    /* Mornings are quieter, and would pass for a fading microphone. */
    if (burst->kind == HVT_RECORD_KIND_LISTENED) {
        hvt_mic_health_add(&colony->health, burst, hvt_bees_flew(bee_s, index->last_heard_s));
    }
    for (int slot = 0; slot < HVT_MOST_OWN_CLASSES; slot++) {
        colony->counter.today.hornet_s +=
            (index->hornet_slots >> slot & 1) * burst->own_counts[slot];
    }
}

/* In any letter case, as the host takes it. The two cases of an ASCII letter differ in one bit. */
static bool names_hornet(const hvt_name *name) {
    static const char hornet[] = "hornet";
    size_t same = 0;
    while (hornet[same] != 0 && (name->name[same] | 0x20) == hornet[same]) {
        same++;
    }
    return hornet[same] == 0 && name->name[same] == 0;
}

static void note_class_name(hvt_index *index, const hvt_record *record) {
    const hvt_name name = *HVT_RECORD_BODY(record, const hvt_name);
    if (name.slot < HVT_MOST_OWN_CLASSES) {
        const bool is_hornet = names_hornet(&name);
        index->hornet_slots =
            (uint8_t)((index->hornet_slots & ~(1 << name.slot)) | is_hornet << name.slot);
    }
}

/* The warning comes some days before the sensor stops, while its radio still works. */
static void note_battery(hvt_index *index, uint16_t battery_mv) {
    const int32_t limit_mv = HVT_RECOVERED_BATTERY_MV + (index->battery_low ? RECHARGED_MV : 0);
    index->battery_low = battery_mv >= HVT_NO_BATTERY_MV && battery_mv < limit_mv;
}

void hvt_index_add(hvt_index *index, const hvt_record *record) {
    if (record->events & HVT_EVENT_RENAMED) {
        start_colony(index);
        index->listened_today = false;
    }
    if (record->kind == HVT_RECORD_KIND_NAME) {
        note_class_name(index, record);
    }
    if (hvt_record_is_burst(record)) {
        index->calendar.utc_offset_min = record->utc_offset_min;
        hvt_index_reach(index, record->time_s);
        add_burst(index, record);
        note_battery(index, record->battery_mv);
    }
}
