#include "analysis/hvt_mic_health.h"

#include <string.h>

#include "dsp/hvt_fixed.h"

enum {
    DB_Q8 = 256,
    /* Weather that changes the flight threefold moves the level by only 5 dB. */
    FADED_Q8 = -10 * DB_Q8,
    /* About as much spectral tilt as a model is trained to bear. */
    TILTED_Q8 = 6 * DB_Q8,
    SILENT_Q8 = -20 * DB_Q8,
    /* An entrance that is nearly as loud as its workers last were has bees at it, or heavy rain. */
    LOUD_Q8 = -8 * DB_Q8,
    /* The level that counts as loud where no worker has ever been heard. */
    LOUD_LEVEL_Q8 = -60 * DB_Q8,
    REFERENCE_DAYS = 5,
    ALTERED_DAYS = 2,
    SILENT_DAYS = 3,
    FEWEST_STRAY_S = 3,
    /* Where bad weather has been about as silent before, it gets longer to pass. */
    WEATHER_SILENT_DAYS = 7,
    SAME_SILENCE_Q8 = 3 * DB_Q8,
    /* After this many loud days without bees, the model is taken to miss them. It gets longer if it
     * has heard bees before and the neighbours are not flying either. */
    LOUD_DAYS = 3,
    LOUD_DAYS_IF_PROVEN = 7,
    /* Longer than a spell of bad weather. */
    BEELESS_DAYS = 14,
};

static void add_to_mean(hvt_mean_db *mean, int32_t value_q8, uint32_t weight) {
    if (value_q8 != HVT_NO_LEVEL) {
        mean->sum_q8 += (int64_t)value_q8 * weight;
        mean->weight += weight;
    }
}

static int32_t mean_q8(const hvt_mean_db *mean) {
    return mean->weight > 0 ? (int32_t)(mean->sum_q8 / mean->weight) : HVT_NO_LEVEL;
}

static int32_t take_mean_q8(hvt_mean_db *mean) {
    const int32_t value_q8 = mean_q8(mean);
    memset(mean, 0, sizeof *mean);
    return value_q8;
}

static int16_t against_reference_q8(const hvt_descriptor *descriptor, int32_t value_q8) {
    const int32_t reference_q8 = descriptor->calibrated_q8 != HVT_NO_LEVEL
                                     ? descriptor->calibrated_q8
                                     : mean_q8(&descriptor->first_days);
    if (value_q8 == HVT_NO_LEVEL || reference_q8 == HVT_NO_LEVEL) {
        return HVT_NO_LEVEL;
    }
    return (int16_t)hvt_saturate(value_q8 - reference_q8, INT16_MAX);
}

static int16_t finish_descriptor(hvt_descriptor *descriptor, bool measured) {
    const int32_t today_q8 = take_mean_q8(&descriptor->today);
    if (!measured || today_q8 == HVT_NO_LEVEL) {
        return HVT_NO_LEVEL;
    }
    if (descriptor->first_days.weight < REFERENCE_DAYS) {
        add_to_mean(&descriptor->first_days,
                    hvt_saturate(today_q8 - descriptor->inherited_q8, INT16_MAX), 1);
    }
    descriptor->change_q8 = against_reference_q8(descriptor, today_q8);
    return descriptor->change_q8;
}

/* A new model may have other bands, so its levels need a new reference. The change seen so far is
 * carried over, so that a faded microphone does not look healthy again. */
static void change_scale(hvt_descriptor *descriptor) {
    memset(&descriptor->today, 0, sizeof descriptor->today);
    memset(&descriptor->first_days, 0, sizeof descriptor->first_days);
    descriptor->inherited_q8 = descriptor->change_q8;
}

void hvt_mic_health_start(hvt_mic_health *health) {
    memset(health, 0, sizeof *health);
    health->level.calibrated_q8 = health->tilt.calibrated_q8 = HVT_NO_LEVEL;
    health->last_workers_q8 = health->silence_q8 = health->weather_silence_q8 = HVT_NO_LEVEL;
}

void hvt_mic_health_add(hvt_mic_health *health, const hvt_record *record, bool bees_flew) {
    const uint32_t worker_s = record->counts[0];
    const uint32_t counted_s = worker_s + record->counts[1] + record->counts[2];
    if (record->model_id_bits != health->model_id_bits) {
        health->model_id_bits = record->model_id_bits;
        health->model_heard_bees = false;
        health->loud_days = 0;
        change_scale(&health->level);
        change_scale(&health->tilt);
    }
    health->level.calibrated_q8 = record->calibrated_level_db_q8;
    health->tilt.calibrated_q8 = record->calibrated_tilt_db_q8;
    health->counted_s += counted_s;
    health->dropped_s += record->dropped_s;
    add_to_mean(&health->all_sound, record->level_db_q8, counted_s);
    if (bees_flew) {
        add_to_mean(&health->level.today, record->worker_level_db_q8, worker_s);
        add_to_mean(&health->tilt.today, record->worker_tilt_db_q8, worker_s);
    } else {
        add_to_mean(&health->stray_workers, record->worker_level_db_q8, worker_s);
    }
}

static bool below(int32_t change_q8, int32_t limit_q8) {
    return change_q8 != HVT_NO_LEVEL && change_q8 < limit_q8;
}

static uint16_t count_day(uint16_t days_in_a_row, bool counts) {
    return (uint16_t)(counts ? hvt_min(days_in_a_row + 1, UINT16_MAX) : 0);
}

static bool judge_bees(hvt_mic_health *health, const hvt_verdict *verdict) {
    const int32_t tilt_q8 = verdict->tilt_change_db_q8;
    const bool faded = below(verdict->level_change_db_q8, FADED_Q8);
    health->weather_silence_q8 = health->silence_q8;
    health->silent_days = health->beeless_days = health->loud_days = 0;
    health->model_heard_bees = true;
    if (!faded && !below(tilt_q8, -TILTED_Q8) && tilt_q8 <= TILTED_Q8) {
        health->altered_days = 0;
        health->cause = HVT_CAUSE_NONE;
        return true;
    }
    health->altered_days = count_day(health->altered_days, true);
    if (health->altered_days >= ALTERED_DAYS) {
        health->cause = faded ? HVT_CAUSE_FADED : HVT_CAUSE_MUFFLED;
    }
    return false;
}

static bool is_loud(const hvt_mic_health *health, int32_t level_q8) {
    const int32_t workers_q8 = health->last_workers_q8 != HVT_NO_LEVEL
                                   ? health->last_workers_q8
                                   : health->level.calibrated_q8;
    return level_q8 != HVT_NO_LEVEL &&
           level_q8 >= (workers_q8 != HVT_NO_LEVEL ? workers_q8 + LOUD_Q8 : LOUD_LEVEL_Q8);
}

static void count_silence(hvt_mic_health *health, int16_t change_q8, bool neighbours_fly) {
    /* A few workers that are as loud as ever show that the microphone still hears. */
    const int32_t strays_q8 = against_reference_q8(&health->level, mean_q8(&health->stray_workers));
    const bool hears = health->stray_workers.weight >= FEWEST_STRAY_S && strays_q8 >= FADED_Q8;
    const bool silent = !hears && below(change_q8, SILENT_Q8);
    const bool may_be_weather = !neighbours_fly && health->weather_silence_q8 != HVT_NO_LEVEL &&
                                change_q8 >= health->weather_silence_q8 - SAME_SILENCE_Q8 &&
                                health->beeless_days + 1 < WEATHER_SILENT_DAYS;
    health->silent_days = count_day(health->silent_days, silent);
    if (may_be_weather) {
        health->silent_days = (uint16_t)hvt_min(health->silent_days, SILENT_DAYS - 1);
    }
    if (silent) {
        health->silence_q8 = change_q8;
    }
}

/* A day without bees can show that the microphone has a problem. Only bees that sound as they used
 * to can show that the problem is over. */
static void judge_absence(hvt_mic_health *health, int32_t level_q8, bool neighbours_fly) {
    count_silence(health, against_reference_q8(&health->level, level_q8), neighbours_fly);
    health->loud_days = count_day(health->loud_days, is_loud(health, level_q8));
    health->beeless_days = count_day(health->beeless_days, true);
    const bool proven = health->model_heard_bees && !neighbours_fly;
    if (health->cause != HVT_CAUSE_NONE && health->cause != HVT_CAUSE_SILENT) {
        return;
    }
    if (health->loud_days >= (proven ? LOUD_DAYS_IF_PROVEN : LOUD_DAYS)) {
        health->cause = HVT_CAUSE_UNRECOGNISED;
    } else if (health->silent_days >= SILENT_DAYS || health->beeless_days >= BEELESS_DAYS) {
        health->cause = HVT_CAUSE_SILENT;
    }
}

bool hvt_mic_health_finish_day(hvt_mic_health *health, bool bees_flew, bool neighbours_fly,
                               hvt_verdict *verdict) {
    const bool faulty = health->dropped_s > health->counted_s;
    const bool listened = health->counted_s > 0;
    const int32_t level_q8 = take_mean_q8(&health->all_sound);
    if (bees_flew && !faulty) {
        health->last_workers_q8 = (int16_t)mean_q8(&health->level.today);
    }
    health->counted_s = health->dropped_s = 0;
    verdict->level_change_db_q8 = finish_descriptor(&health->level, bees_flew && !faulty);
    verdict->tilt_change_db_q8 = finish_descriptor(&health->tilt, bees_flew && !faulty);
    bool is_trusted = false;
    if (faulty) {
        health->cause = HVT_CAUSE_FAULTS;
    } else if (bees_flew) {
        is_trusted = judge_bees(health, verdict);
    } else if (listened) {
        /* A wiring fault is over as soon as the samples are sound again, even in a winter without
         * bees. */
        if (health->cause == HVT_CAUSE_FAULTS) {
            health->cause = HVT_CAUSE_NONE;
        }
        judge_absence(health, level_q8, neighbours_fly);
    }
    memset(&health->stray_workers, 0, sizeof health->stray_workers);
    return is_trusted;
}

void hvt_mic_health_excuse_quiet(hvt_mic_health *health) {
    /* A doubt that has already been raised stands. */
    if (health->silent_days == SILENT_DAYS && health->beeless_days < BEELESS_DAYS &&
        health->cause == HVT_CAUSE_SILENT) {
        health->silent_days--;
        health->cause = HVT_CAUSE_NONE;
    }
}

void hvt_mic_health_excuse(hvt_mic_health *health, bool is_winter) {
    const uint8_t cause = health->cause;
    if (cause == HVT_CAUSE_SILENT ||
        (cause == HVT_CAUSE_UNRECOGNISED && health->model_heard_bees) ||
        (is_winter && (cause == HVT_CAUSE_FADED || cause == HVT_CAUSE_MUFFLED))) {
        health->cause = HVT_CAUSE_NONE;
    }
}
