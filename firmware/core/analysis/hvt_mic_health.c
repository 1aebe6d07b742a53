#include "analysis/hvt_mic_health.h"

#include <string.h>

#include "dsp/hvt_fixed.h"

enum {
    DB_Q8 = 256,
    /* Threefold weather moves the level by 5 dB. */
    FADED_Q8 = -10 * DB_Q8,
    /* About as much spectral tilt as a model is trained to bear. */
    TILTED_Q8 = 6 * DB_Q8,
    SILENT_Q8 = -20 * DB_Q8,
    REFERENCE_DAYS = 5,
    ALTERED_DAYS = 2,
    SILENT_DAYS = 3,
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

/* Another model may have other bands. What had faded before it stays faded. */
static void change_scale(hvt_descriptor *descriptor) {
    memset(&descriptor->today, 0, sizeof descriptor->today);
    memset(&descriptor->first_days, 0, sizeof descriptor->first_days);
    descriptor->inherited_q8 = descriptor->change_q8;
}

void hvt_mic_health_start(hvt_mic_health *health) {
    memset(health, 0, sizeof *health);
    health->level.calibrated_q8 = health->tilt.calibrated_q8 = HVT_NO_LEVEL;
}

void hvt_mic_health_add(hvt_mic_health *health, const hvt_record *record, bool bees_flew) {
    const uint32_t worker_s = record->counts[0];
    const uint32_t counted_s = worker_s + record->counts[1] + record->counts[2];
    if (record->model_id_bits != health->model_id_bits) {
        health->model_id_bits = record->model_id_bits;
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
    }
}

static bool below(int32_t change_q8, int32_t limit_q8) {
    return change_q8 != HVT_NO_LEVEL && change_q8 < limit_q8;
}

static bool judge_bees(hvt_mic_health *health, const hvt_verdict *verdict) {
    const int32_t tilt_q8 = verdict->tilt_change_db_q8;
    const bool faded = below(verdict->level_change_db_q8, FADED_Q8);
    health->silent_days = health->beeless_days = 0;
    if (!faded && !below(tilt_q8, -TILTED_Q8) && tilt_q8 <= TILTED_Q8) {
        health->altered_days = 0;
        health->cause = HVT_CAUSE_NONE;
        return true;
    }
    if (++health->altered_days >= ALTERED_DAYS) {
        health->cause = faded ? HVT_CAUSE_FADED : HVT_CAUSE_MUFFLED;
    }
    return false;
}

/* Only bees that sound right clear a doubt, so a day without bees can raise one but not end it. */
static void judge_absence(hvt_mic_health *health, int32_t level_q8) {
    const bool silent = below(against_reference_q8(&health->level, level_q8), SILENT_Q8);
    health->silent_days = (uint16_t)(silent ? health->silent_days + 1 : 0);
    health->beeless_days++;
    if (health->cause == HVT_CAUSE_NONE &&
        (health->silent_days >= SILENT_DAYS || health->beeless_days >= BEELESS_DAYS)) {
        health->cause = HVT_CAUSE_SILENT;
    }
}

bool hvt_mic_health_finish_day(hvt_mic_health *health, bool bees_flew, hvt_verdict *verdict) {
    const bool faulty = health->dropped_s > health->counted_s;
    const bool listened = health->counted_s > 0;
    const int32_t level_q8 = take_mean_q8(&health->all_sound);
    health->counted_s = health->dropped_s = 0;
    verdict->level_change_db_q8 = finish_descriptor(&health->level, bees_flew && !faulty);
    verdict->tilt_change_db_q8 = finish_descriptor(&health->tilt, bees_flew && !faulty);
    if (faulty) {
        health->cause = HVT_CAUSE_FAULTS;
    } else if (bees_flew) {
        return judge_bees(health, verdict);
    } else if (listened) {
        judge_absence(health, level_q8);
    }
    return false;
}
