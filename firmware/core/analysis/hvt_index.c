#include "analysis/hvt_index.h"

#include <string.h>

#include "dsp/hvt_crc.h"
#include "dsp/hvt_fixed.h"

enum {
    DAY_S = 86400,
    AFTERNOON_FROM_S = 12 * 3600,
    AFTERNOON_UNTIL_S = 19 * 3600,
    AFTERNOON_PERCENT = 40,
    DRONE_WEIGHT = 10,
    FADING_DAYS = 8,
    /* With fewer bees than one second in this many, most of those counted may be mistakes. */
    SPARSEST_FLIGHT = 8,
    FEWEST_BEE_S = 100,
    MANY_DRONES_BP = 450,
    SURE_AFTER_DAYS = 24,
    UNCERTAINTY_BP_A_DAY = 12,
    CALM_DAYS = 7,
    /* After a winter the colony is another one. */
    FORGET_AFTER_DAYS = 60,
    /* Setting the clock may turn it back across midnight. That begins no new day. */
    MOST_DAYS_BACK = 4,
};

void hvt_index_start(hvt_index *index) {
    memset(index, 0, sizeof *index);
    hvt_mic_health_start(&index->mic_health);
    index->verdict.index_bp = index->verdict.baseline_bp = HVT_NO_INDEX;
    index->verdict.level_change_db_q8 = index->verdict.tilt_change_db_q8 = HVT_NO_LEVEL;
}

static uint32_t add_activity(uint32_t activity, const hvt_day_counts *counts) {
    return activity - activity / FADING_DAYS + counts->bee_s + DRONE_WEIGHT * counts->drone_s;
}

/* Mornings only thin the drones out, so a sensor that listens all day is judged by its afternoons.
 * Where little happens in those, the hours or the time zone are others, and the whole day counts.
 */
static const hvt_day_counts *choose_hours(hvt_index *index) {
    index->afternoon_activity = add_activity(index->afternoon_activity, &index->afternoon);
    index->all_activity = add_activity(index->all_activity, &index->today);
    const bool whole_day = (uint64_t)index->afternoon_activity * 100 <
                           (uint64_t)index->all_activity * AFTERNOON_PERCENT;
    index->conditions = index->setting ^ whole_day;
    return whole_day ? &index->today : &index->afternoon;
}

static void start_counting(hvt_index *index) {
    memset(&index->today, 0, sizeof index->today);
    index->afternoon = index->today;
}

static void remember_today(hvt_index *index, const hvt_day_counts *today) {
    if (index->past_count == HVT_TREND_MOST_DAYS) {
        index->past_count--;
        for (int i = 0; i < index->past_count; i++) {
            index->past[i] = index->past[i + 1];
        }
    }
    hvt_past_day *day = &index->past[index->past_count++];
    day->conditions = index->conditions;
    day->set_aside = false;
    day->heard.index_bp = (uint16_t)((uint64_t)today->drone_s * HVT_INDEX_SCALE / today->bee_s);
    day->heard.others_q8 = (uint16_t)((uint64_t)today->other_s * 256 / today->bee_s);
    day->heard.bee_s = (uint16_t)(today->bee_s < UINT16_MAX ? today->bee_s : UINT16_MAX);
    index->verdict.index_bp = day->heard.index_bp;
    index->last_flying_day = index->day;
}

static bool is_comparable(const hvt_index *index, const hvt_past_day *day) {
    return day->conditions == index->conditions && !day->set_aside;
}

/* Counts among the comparable days, from the oldest. */
static void set_aside(hvt_index *index, int first, int end) {
    for (int i = 0, place = 0; i < index->past_count; i++) {
        if (is_comparable(index, &index->past[i])) {
            index->past[i].set_aside = place >= first && place < end;
            place++;
        }
    }
}

static bool has_calmed(const hvt_index *index) {
    int32_t days = 0, sum_bp = 0;
    for (int i = index->past_count - 1; i >= 0 && days < CALM_DAYS; i--) {
        if (index->past[i].conditions == index->conditions) {
            sum_bp += hvt_trend_adjusted_bp(&index->rise.baseline, &index->past[i].heard);
            days++;
        }
    }
    return days == CALM_DAYS && sum_bp < CALM_DAYS * index->rise.ends_below_bp;
}

static void conclude(hvt_verdict *verdict, uint8_t state, uint8_t cause) {
    verdict->state = state;
    verdict->cause = cause;
}

static void raise_alert(hvt_index *index, const hvt_trend *trend) {
    const int32_t baseline_bp = trend->baseline.index_bp;
    index->verdict.alert = true;
    index->rise.conditions = index->conditions;
    index->rise.baseline = trend->baseline;
    index->rise.ends_below_bp = baseline_bp + (trend->recent_bp - baseline_bp) / 3;
}

static void show_baseline(hvt_verdict *verdict, int32_t baseline_bp) {
    verdict->baseline_bp = (uint16_t)hvt_min(baseline_bp, HVT_INDEX_SCALE);
}

static void judge_drones(hvt_index *index) {
    hvt_verdict *verdict = &index->verdict;
    if (verdict->alert && index->rise.conditions == index->conditions) {
        show_baseline(verdict, index->rise.baseline.index_bp);
        if (!has_calmed(index)) {
            index->past[index->past_count - 1].set_aside = true;
            return;
        }
        verdict->alert = false;
    }

    hvt_flying_day days[HVT_TREND_MOST_DAYS];
    int count = 0;
    for (int i = 0; i < index->past_count; i++) {
        if (is_comparable(index, &index->past[i])) {
            days[count++] = index->past[i].heard;
        }
    }
    verdict->baseline_bp = HVT_NO_INDEX;
    if (count < HVT_TREND_BASELINE_DAYS) {
        conclude(verdict, HVT_STATE_LEARNING, index->changed ? HVT_CAUSE_CHANGED : HVT_CAUSE_NONE);
        return;
    }

    const hvt_trend trend = hvt_trend_find(days, count);
    const int first_recent = count - trend.recent_days;
    if (trend.recent_days > 0 && trend.recent_bp > trend.baseline.index_bp) {
        raise_alert(index, &trend);
        set_aside(index, first_recent, count);
        show_baseline(verdict, trend.baseline.index_bp);
    } else if (trend.busiest_bp >= MANY_DRONES_BP) {
        if (trend.recent_days >= HVT_TREND_BASELINE_DAYS) {
            set_aside(index, 0, first_recent);
        }
        /* A few days just over the limit may be chance, so they only prolong the learning. */
        const int32_t uncertainty_bp = UNCERTAINTY_BP_A_DAY * hvt_max(0, SURE_AFTER_DAYS - count);
        const bool sure = trend.busiest_bp >= MANY_DRONES_BP + uncertainty_bp;
        conclude(verdict, HVT_STATE_LEARNING, sure ? HVT_CAUSE_MANY_DRONES : HVT_CAUSE_NONE);
    } else {
        verdict->alert = false;
        show_baseline(verdict, trend.baseline.index_bp);
        conclude(verdict, HVT_STATE_NORMAL, HVT_CAUSE_NONE);
    }
}

static void finish_day(hvt_index *index) {
    hvt_verdict *verdict = &index->verdict;
    if (index->past_count > 0 && index->day - index->last_flying_day > FORGET_AFTER_DAYS) {
        index->past_count = 0;
        index->changed = false;
        verdict->alert = false;
        verdict->baseline_bp = HVT_NO_INDEX;
    }
    const hvt_day_counts *counts = choose_hours(index);
    verdict->day = (uint16_t)index->day;
    verdict->bee_s = counts->bee_s;
    verdict->drone_s = counts->drone_s;
    verdict->index_bp = HVT_NO_INDEX;
    verdict->flying =
        hvt_mic_health_finish_day(&index->mic_health, counts->bee_s >= FEWEST_BEE_S, verdict);
    if (verdict->flying) {
        remember_today(index, counts);
        judge_drones(index);
    } else {
        conclude(verdict, HVT_STATE_TOO_LITTLE_DATA, HVT_CAUSE_FEW_BEES);
    }
    if (index->mic_health.cause != HVT_CAUSE_NONE) {
        conclude(verdict, HVT_STATE_CHECK_MICROPHONE, index->mic_health.cause);
    } else if (verdict->alert) {
        conclude(verdict, HVT_STATE_RAISED, HVT_CAUSE_ROSE);
    }
    start_counting(index);
}

static uint32_t local_time_s(const hvt_index *index, uint32_t time_s) {
    const int64_t local_s = (int64_t)time_s + 60 * index->utc_offset_min;
    return local_s < 0 ? 0 : local_s > UINT32_MAX ? UINT32_MAX : (uint32_t)local_s;
}

static int32_t local_day(const hvt_index *index, uint32_t time_s) {
    return (int32_t)(local_time_s(index, time_s) / DAY_S);
}

bool hvt_index_reach(hvt_index *index, uint32_t time_s) {
    const int32_t day = local_day(index, time_s);
    if (!index->started || (day <= index->day && day >= index->day - MOST_DAYS_BACK)) {
        return false;
    }
    finish_day(index);
    index->day = day;
    return true;
}

/* Listening widens while the clock is in doubt, which thins the drones out. A later time of doubt
 * begins narrow again, so it cannot be compared with an earlier one. */
static uint32_t setting_of(hvt_index *index, const hvt_record *record) {
    const bool time_uncertain = (record->events & HVT_EVENT_ROUND_THE_CLOCK) != 0 ||
                                record->time_quality == HVT_TIME_QUALITY_LOST ||
                                record->time_quality == HVT_TIME_QUALITY_DOUBTFUL;
    index->uncertain_spells += time_uncertain && !index->time_uncertain;
    index->time_uncertain = time_uncertain;
    const uint64_t parts[] = {record->model_id_bits, record->setup,
                              time_uncertain ? index->uncertain_spells : 0};
    return hvt_crc32(0, parts, sizeof parts);
}

static void add_burst(hvt_day_counts *day, const hvt_day_counts *burst) {
    day->bee_s += burst->bee_s;
    day->drone_s += burst->drone_s;
    day->other_s += burst->other_s;
}

bool hvt_index_add(hvt_index *index, const hvt_record *record) {
    if (record->kind != HVT_RECORD_KIND_LISTENED) {
        return false;
    }
    const uint32_t setting = setting_of(index, record);
    index->utc_offset_min = record->utc_offset_min;
    const bool finished = hvt_index_reach(index, record->time_s);
    if (!index->started) {
        index->started = true;
        index->day = local_day(index, record->time_s);
    }
    if (setting != index->setting) {
        index->setting = setting;
        index->changed = index->past_count > 0;
        index->afternoon_activity = index->all_activity = 0;
        start_counting(index);
    }

    const hvt_day_counts burst = {(uint32_t)record->counts[0] + record->counts[1],
                                  record->counts[1], record->counts[2]};
    const bool bees_flew = burst.bee_s * SPARSEST_FLIGHT >= burst.bee_s + burst.other_s;
    const uint32_t of_day_s = local_time_s(index, record->time_s) % DAY_S;
    hvt_mic_health_add(&index->mic_health, record, bees_flew);
    if (bees_flew) {
        add_burst(&index->today, &burst);
        if (index->time_uncertain ||
            (of_day_s >= AFTERNOON_FROM_S && of_day_s < AFTERNOON_UNTIL_S)) {
            add_burst(&index->afternoon, &burst);
        }
    }
    return finished;
}
