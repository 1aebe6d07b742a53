#include "app/hvt_retained.h"

#include <string.h>

#include "dsp/hvt_crc.h"
#include "formats/hvt_messages.h"
#include "model/hvt_checksums.h"
#include "storage/hvt_record.h"
#include "storage/hvt_slots.h"
#include "storage/hvt_store.h"

#define DAY_S 86400u
#define FAILURES (HVT_EVENT_CRASH | HVT_EVENT_WATCHDOG | HVT_EVENT_BROWN_OUT)
/* The events for which a note is written at once, whether the sensor sleeps or not. */
#define NOT_OF_SLEEP (FAILURES | HVT_EVENT_RENAMED)

static uint32_t local_day(uint32_t time_s, int16_t utc_offset_min) {
    return (uint32_t)(((int64_t)time_s + utc_offset_min * 60) / DAY_S);
}

uint32_t hvt_retained_today(const hvt_retained *state) {
    return local_day(hvt_clock_time_s(&state->clock), state->settings.utc_offset_min);
}

void hvt_retained_plan(hvt_retained *state) {
    state->next_burst = hvt_schedule_next(&state->settings, hvt_clock_time_s(&state->clock),
                                          hvt_clock_uncertainty_s(&state->clock));
}

static bool load_settings(hvt_retained *state) {
    hvt_settings *const settings = &state->settings;
    hvt_calibration *const calibration = &state->calibration;
    *settings = hvt_default_settings();
    const hvt_lookup set = hvt_store_read(HVT_KEY_SETTINGS, settings, sizeof *settings, NULL);
    if (set == HVT_UNREADABLE) {
        *settings = hvt_default_settings();
    }
    hvt_schedule_mend(settings);
    const hvt_lookup calibrated =
        hvt_store_read(HVT_KEY_CALIBRATION, calibration, sizeof *calibration, NULL);
    if (calibrated != HVT_FOUND || calibration->bands_checksum != hvt_bands_checksum()) {
        *calibration = (hvt_calibration){0, HVT_NO_LEVEL, HVT_NO_LEVEL, HVT_NO_LEVEL};
    }
    return set != HVT_UNREADABLE && calibrated != HVT_UNREADABLE;
}

void hvt_retained_load_settings(hvt_retained *state) {
    state->unreadable |= !load_settings(state);
    hvt_retained_plan(state);
}

/* A name is logged again each day and for each model, so that any stretch of the log can be read
 * alone. This checksum tells whether that is due. */
static uint32_t name_mark(const hvt_record *record) {
    const uint32_t day = local_day(record->time_s, record->utc_offset_min);
    return hvt_crc32(day ^ (uint32_t)record->model_id_bits, HVT_RECORD_BODY(record, const hvt_name),
                     sizeof(hvt_name));
}

static void take_in_contact(hvt_retained *state, const hvt_record *before) {
    hvt_record *const contact = &state->newest;
    memset(state->name_marks, 0, sizeof state->name_marks);
    if (contact->time_quality != HVT_TIME_QUALITY_DOUBTFUL) {
        state->set_s = contact->time_s;
        state->refusal.ahead_s = 0;
        return;
    }
    /* A refused contact holds the host's time, so the sensor's follows from the record before. */
    const uint32_t shown_s =
        before->time_s + contact->clock_s - (before->boot == contact->boot ? before->clock_s : 0);
    state->refusal = (hvt_refusal){(int64_t)contact->time_s - shown_s, shown_s, contact->boot};
    contact->time_s = shown_s;
}

static void take_in_burst(hvt_retained *state, const hvt_record *record) {
    const uint32_t day = local_day(record->time_s, record->utc_offset_min);
    for (int label = 0; label < HVT_CLASS_COUNT; label++) {
        state->day_counts[label] =
            record->counts[label] + (day == state->day ? state->day_counts[label] : 0);
    }
    const bool goes_on = day == state->day && record->model_id_bits == state->day_model_id_bits;
    for (int own = 0; own < HVT_MOST_OWN_CLASSES; own++) {
        state->day_own_counts[own] =
            record->own_counts[own] + (goes_on ? state->day_own_counts[own] : 0);
    }
    state->day = day;
    state->day_model_id_bits = record->model_id_bits;
}

/* Every record passes through here, whether it was just written or is being replayed. */
static void take_in(hvt_retained *state, const hvt_record *record) {
    const hvt_name *const name = HVT_RECORD_BODY(record, const hvt_name);
    const uint8_t slot = name->slot;
    hvt_index_add(&state->index, record);
    /* A cell that has run low must recover before it is used again, even across a reset. */
    state->battery_low = (state->battery_low || (record->events & HVT_EVENT_LOW_BATTERY) != 0) &&
                         record->battery_mv >= HVT_NO_BATTERY_MV &&
                         record->battery_mv < HVT_RECOVERED_BATTERY_MV;
    if (record->events & HVT_EVENT_RENAMED) {
        /* The sensor may be at another colony now. */
        memset(&state->pitch, 0, sizeof state->pitch);
    } else if (hvt_record_is_burst(record) && record->worker_hz_q4 != 0) {
        state->pitch.hz_q4 = record->worker_hz_q4;
    }
    if (record->events & FAILURES) {
        state->failed_s = record->time_s;
        state->failure_events = record->events & FAILURES;
    }
    if (record->kind == HVT_RECORD_KIND_CLOCK_SET) {
        const hvt_record before = state->newest;
        state->newest = *record;
        take_in_contact(state, &before);
        return;
    }
    state->newest = *record;
    if (record->kind == HVT_RECORD_KIND_LISTENED) {
        take_in_burst(state, record);
    } else if (record->kind == HVT_RECORD_KIND_NAME &&
               slot < HVT_FIRST_VALUE_SLOT + HVT_MOST_VALUES) {
        state->name_marks[slot] = name_mark(record);
        if (slot >= HVT_FIRST_VALUE_SLOT) {
            memcpy(state->values.names[slot - HVT_FIRST_VALUE_SLOT], name->name, HVT_NAME_BYTES);
        }
    }
}

/* Rebuilds the state from the whole log, and returns false if the flash cannot be read.
 * `slept_since` gets the newest contact whose time was taken, if the sensor has slept after it.
 * The clock learns its drift from that stretch. */
static bool replay(hvt_retained *state, hvt_record *slept_since) {
    hvt_log_reader reader = {.log = &state->log};
    hvt_record record, contact = {0};
    bool slept = false;
    for (uint32_t sequence = state->log.start; sequence < state->log.end; sequence++) {
        const hvt_lookup lookup = hvt_log_read_ahead(&reader, sequence, &record);
        if (lookup == HVT_UNREADABLE) {
            return false;
        }
        if (lookup == HVT_ABSENT) {
            continue;
        }
        take_in(state, &record);
        if (record.kind != HVT_RECORD_KIND_CLOCK_SET) {
            /* Only a sensor that sleeps writes signs of life, or grows unsure of the time. */
            slept |= (record.kind == HVT_RECORD_KIND_NOTE && !(record.events & NOT_OF_SLEEP)) ||
                     record.kind == HVT_RECORD_KIND_CONTROL ||
                     record.time_quality == HVT_TIME_QUALITY_DOUBTFUL;
        } else if (record.time_quality != HVT_TIME_QUALITY_DOUBTFUL) {
            contact = record;
            slept = false;
        }
    }
    if (slept) {
        *slept_since = contact;
    }
    return true;
}

static void rebuild(hvt_retained *state, bool clock_survived, bool postpone) {
    memset(&state->checksum, 0, sizeof *state - offsetof(hvt_retained, checksum));
    state->slot = HVT_SLOT_NONE;
    state->settings = hvt_default_settings();
    hvt_index_start(&state->index);
    hvt_record contact = {0};
    hvt_drift drift = {0, HVT_UNKNOWN_DRIFT_PPM};
    state->unreadable = postpone || !load_settings(state) || !hvt_log_open(&state->log) ||
                        !replay(state, &contact) ||
                        hvt_store_read(HVT_KEY_DRIFT, &drift, sizeof drift, NULL) == HVT_UNREADABLE;
    if (state->unreadable) {
        memset(&state->log, 0, sizeof state->log);
    }
#if HVT_HAS_WINGBEAT
    hvt_pitch_resume(&state->pitch, state->pitch.hz_q4);
#endif
    if (!clock_survived || state->clock.is_stopgap) {
        hvt_clock_restart(&state->clock, drift, state->unreadable ? NULL : &state->newest,
                          &contact);
    }
    if (!state->unreadable && state->clock.boot != state->newest.boot) {
        hvt_failures_set_events(&state->failures, state->failures.events | HVT_EVENT_RESET);
    }
    hvt_retained_plan(state);
}

void hvt_retained_retry(hvt_retained *state) {
    if (state->unreadable) {
        rebuild(state, true, false);
    }
}

/* FNV-1a over whole words, since it runs twice in every wake and a CRC would take ten times as
 * long. The rotation lets a word's high bits reach the low ones. */
static uint32_t checksum_of(const hvt_retained *state) {
    uint32_t sum = 2166136261u, word;
    for (size_t at = offsetof(hvt_retained, checksum) + sizeof word; at < sizeof *state;
         at += sizeof word) {
        memcpy(&word, (const uint8_t *)state + at, sizeof word);
        sum = ((sum << 5 | sum >> 27) ^ word) * 16777619u;
    }
    return sum;
}

void hvt_retained_seal(hvt_retained *state) {
    hvt_clock_seal(&state->clock);
    state->checksum = checksum_of(state);
}

void hvt_retained_boot(hvt_retained *state, hvt_reset_cause cause, bool postpone) {
    const bool clock_survived =
        cause != HVT_RESET_POWER_ON && hvt_clock_resume(&state->clock, cause == HVT_RESET_WAKE);
    if (cause != HVT_RESET_WAKE || !clock_survived || state->checksum != checksum_of(state) ||
        state->unreadable) {
        rebuild(state, clock_survived, postpone);
    }
}

hvt_record hvt_retained_new_record(const hvt_retained *state, uint8_t kind) {
    const uint8_t hours[] = {state->settings.from_hour, state->settings.until_hour,
                             state->settings.always_on};
    return (hvt_record){
        .version = HVT_RECORD_VERSION,
        .kind = kind,
        .time_quality = hvt_clock_quality(&state->clock),
        .time_s = hvt_clock_time_s(&state->clock),
        .clock_s = (uint32_t)(hvt_clock_own_ms(&state->clock) / 1000),
        .model_id_bits = hvt_current_model()->id,
        .boot = state->clock.boot,
        .utc_offset_min = state->settings.utc_offset_min,
        .setup = (uint16_t)hvt_crc32(hvt_crc32(0, hours, sizeof hours), &state->calibration,
                                     sizeof state->calibration),
        .battery_mv = hvt_board_battery_mv(),
        .level_db_q8 = HVT_NO_LEVEL,
        .tilt_db_q8 = HVT_NO_LEVEL,
        .worker_level_db_q8 = HVT_NO_LEVEL,
        .worker_tilt_db_q8 = HVT_NO_LEVEL,
        .calibrated_level_db_q8 = state->calibration.level_db_q8,
        .calibrated_tilt_db_q8 = state->calibration.tilt_db_q8,
    };
}

bool hvt_retained_log(hvt_retained *state, hvt_record *record) {
    /* Waiting events, such as a crash, go on the next burst, note or contact. Records of names,
     * values and wingbeats carry none. */
    const bool takes_events = record->kind <= HVT_RECORD_KIND_CONTROL;
    record->events = takes_events ? (uint8_t)(record->events | state->failures.events) : 0;
    hvt_clock_seal(&state->clock);
    if (state->unreadable || !hvt_log_append(&state->log, record)) {
        return false;
    }
    if (takes_events) {
        hvt_failures_set_events(&state->failures, 0);
    }
    take_in(state, record);
    return true;
}

bool hvt_retained_log_note(hvt_retained *state, uint8_t events) {
    hvt_failures_set_events(&state->failures, state->failures.events | events);
    hvt_record record = hvt_retained_new_record(state, HVT_RECORD_KIND_NOTE);
    return hvt_retained_log(state, &record);
}

bool hvt_retained_log_name(hvt_retained *state, const hvt_record *dated, uint8_t slot,
                           const char *name) {
    hvt_record record = *dated;
    hvt_name *const body = HVT_RECORD_BODY(&record, hvt_name);
    record.kind = HVT_RECORD_KIND_NAME;
    *body = (hvt_name){.slot = slot};
    for (size_t i = 0; i < sizeof body->name - 1 && name[i] != 0; i++) {
        body->name[i] = name[i];
    }
    return state->name_marks[slot] == name_mark(&record) || hvt_retained_log(state, &record);
}
