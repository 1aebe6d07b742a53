#include "app/hvt_retained.h"

#include <string.h>

#include "app/hvt_schedule.h"
#include "dsp/hvt_crc.h"
#include "formats/hvt_messages.h"
#include "model/hvt_checksums.h"
#include "storage/hvt_record.h"
#include "storage/hvt_slots.h"
#include "storage/hvt_store.h"

#define DAY_S 86400u

static uint32_t local_day(uint32_t time_s, int16_t utc_offset_min) {
    return (uint32_t)(((int64_t)time_s + utc_offset_min * 60) / DAY_S);
}

uint32_t hvt_retained_today(const hvt_retained *state) {
    return local_day(hvt_clock_time_s(&state->clock), state->settings.utc_offset_min);
}

void hvt_retained_plan(hvt_retained *state) {
    state->due_s = hvt_schedule_next_s(&state->settings, hvt_clock_time_s(&state->clock),
                                       hvt_clock_uncertainty_s(&state->clock));
}

static bool load_settings(hvt_retained *state) {
    hvt_settings *const settings = &state->settings;
    hvt_calibration *const calibration = &state->calibration;
    *settings = hvt_default_settings();
    const hvt_lookup set = hvt_store_read(HVT_KEY_SETTINGS, settings, sizeof *settings, NULL);
    if (set == HVT_UNREADABLE || !hvt_schedule_is_valid(settings)) {
        *settings = hvt_default_settings();
    }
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

static void take_in(hvt_retained *state, const hvt_record *record) {
    state->newest = *record;
    hvt_index_add(&state->index, record);
    if (record->kind != HVT_RECORD_KIND_LISTENED) {
        return;
    }
    const uint32_t day = local_day(record->time_s, record->utc_offset_min);
    for (int label = 0; label < HVT_CLASS_COUNT; label++) {
        state->day_counts[label] =
            record->counts[label] + (day == state->day ? state->day_counts[label] : 0);
    }
    state->day = day;
}

static void rebuild(hvt_retained *state, bool clock_survived) {
    memset((uint8_t *)state + sizeof state->clock, 0, sizeof *state - sizeof state->clock);
    state->slot = HVT_SLOT_NONE;
    hvt_index_start(&state->index);
    bool readable = load_settings(state) && hvt_log_open(&state->log);
    hvt_log_reader reader = {.log = &state->log};
    hvt_record record, newest_set = {0};
    bool slept = false;
    for (uint32_t sequence = state->log.start; readable && sequence < state->log.end; sequence++) {
        const hvt_lookup lookup = hvt_log_read_ahead(&reader, sequence, &record);
        readable = lookup != HVT_UNREADABLE;
        if (lookup == HVT_FOUND) {
            take_in(state, &record);
            if (record.kind == HVT_RECORD_KIND_CLOCK_SET) {
                newest_set = record;
                slept = false;
            }
            slept |= record.kind == HVT_RECORD_KIND_NOTE ||
                     record.time_quality == HVT_TIME_QUALITY_DOUBTFUL;
        }
    }
    if (!clock_survived) {
        hvt_drift drift = {0, HVT_UNKNOWN_DRIFT_PPM};
        readable &= hvt_store_read(HVT_KEY_DRIFT, &drift, sizeof drift, NULL) != HVT_UNREADABLE;
        hvt_clock_restart(&state->clock, readable ? drift : (hvt_drift){0}, &state->newest,
                          slept ? &newest_set : NULL);
        state->clock_unplaced = !readable;
    }
    state->unreadable = !readable;
    state->events = state->clock.boot == state->newest.boot ? 0 : HVT_EVENT_RESET;
    hvt_retained_plan(state);
}

void hvt_retained_retry(hvt_retained *state) {
    if (state->unreadable) {
        rebuild(state, !state->clock_unplaced);
    }
}

void hvt_retained_boot(hvt_retained *state, hvt_reset_cause cause) {
    const bool clock_survived =
        cause != HVT_RESET_POWER_ON && hvt_clock_resume(&state->clock, cause == HVT_RESET_WAKE);
    if (cause != HVT_RESET_WAKE || !clock_survived) {
        rebuild(state, clock_survived && !state->clock_unplaced);
    } else {
        hvt_retained_retry(state);
    }
    if (cause == HVT_RESET_BROWN_OUT) {
        state->events |= HVT_EVENT_BROWN_OUT;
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
    record->events |= state->events;
    hvt_clock_seal(&state->clock);
    if (state->unreadable || !hvt_log_append(&state->log, record)) {
        return false;
    }
    state->events = 0;
    take_in(state, record);
    return true;
}

bool hvt_retained_store(hvt_retained *state, uint16_t key, const void *value, size_t size) {
    const bool stored = hvt_store_write(key, value, size);
    hvt_retained_load_settings(state);
    return stored;
}

bool hvt_retained_set_time(hvt_retained *state, uint64_t time_ms) {
    hvt_clock *const clock = &state->clock;
    const bool repeated = clock->is_set && state->newest.kind == HVT_RECORD_KIND_CLOCK_SET &&
                          state->newest.boot == clock->boot &&
                          time_ms - hvt_clock_time_ms(clock) + 2000 <= 4000;
    const bool learned = hvt_clock_adopt(clock, time_ms);
    hvt_retained_plan(state);
    hvt_record record = hvt_retained_new_record(state, HVT_RECORD_KIND_CLOCK_SET);
    *HVT_RECORD_BODY(&record, hvt_clock_set) =
        (hvt_clock_set){clock->drift.slow_ppm, clock->drift.uncertainty_ppm, false};
    return (repeated || hvt_retained_log(state, &record)) &&
           (!learned || hvt_store_write(HVT_KEY_DRIFT, &clock->drift, sizeof clock->drift));
}
