#include "app/hvt_requests.h"

#include <string.h>

#include "analysis/hvt_burst.h"
#include "app/hvt_contact.h"
#include "app/hvt_diagnostics.h"
#include "app/hvt_uploads.h"
#include "protocol/hvt_connection.h"
#include "protocol/hvt_jobs.h"
#include "protocol/hvt_model_transfer.h"
#include "protocol/hvt_stored.h"
#include "storage/hvt_log.h"
#include "storage/hvt_slots.h"
#include "storage/hvt_store.h"

static hvt_status status;

void hvt_requests_reset(void) {
    memset(&status, 0, sizeof status);
    hvt_model_transfer_reset();
}

void hvt_requests_note(const hvt_second *second) {
    if (second->faults != 0) {
        status.dropped_seconds++;
        return;
    }
    status.counts[second->decision.label]++;
    if (hvt_connection_is_open()) {
        status.label = (uint8_t)second->decision.label;
        status.level_db_q8 = hvt_level_db_q8(second->decision.mean_bands_q16);
        status.tilt_db_q8 = hvt_tilt_db_q8(second->decision.mean_bands_q16);
    }
}

static uint8_t report(hvt_retained *state, hvt_reply *reply) {
    if (state->unreadable) {
        hvt_jobs_mic_off();
        hvt_retained_retry(state);
    }
    hvt_index_reach(&state->index, hvt_clock_time_s(&state->clock));
    status.uptime_ms = hvt_board_uptime_ms();
    status.faults = state->faults;
    status.slot = state->slot;
    status.time_ms = hvt_clock_time_ms(&state->clock);
    status.time_quality = hvt_clock_quality(&state->clock);
    status.slow_ppm = state->clock.drift.slow_ppm;
    status.due_s = state->next_burst.time_s;
    status.battery_mv = hvt_board_battery_mv();
    status.calibrated = state->calibration.level_db_q8 != HVT_NO_LEVEL;
    status.flash_unreadable = state->unreadable;
    status.failed_s = state->failed_s;
    status.failure_events = state->failure_events;
    status.worker_hz_q4 = state->pitch.hz_q4;
    status.log_start = state->log.start;
    status.log_end = state->log.end;
    for (int label = 0; label < HVT_CLASS_COUNT; label++) {
        status.today[label] =
            state->day == hvt_retained_today(state) ? state->day_counts[label] : 0;
    }
    const bool own_counts_hold = state->day == hvt_retained_today(state) &&
                                 state->day_model_id_bits == hvt_current_model()->id;
    for (int own = 0; own < HVT_MOST_OWN_CLASSES; own++) {
        status.own_today[own] = own_counts_hold ? state->day_own_counts[own] : 0;
    }
    hvt_reply_add(reply, &status, sizeof status);
    hvt_reply_add(reply, &state->settings, sizeof state->settings);
    return hvt_reply_add(reply, &state->index.verdict, sizeof state->index.verdict);
}

/* A sensor with no settings takes the host's time zone, or it would listen in Greenwich's
 * afternoon. Only the start of the settings is stored, so the schedule stays the default. */
static bool adopt_offset(hvt_retained *state, int16_t utc_offset_min) {
    hvt_settings settings;
    const hvt_lookup lookup = hvt_store_read(HVT_KEY_SETTINGS, &settings, sizeof settings, NULL);
    if (lookup != HVT_ABSENT) {
        return lookup == HVT_FOUND;
    }
    settings = (hvt_settings){.utc_offset_min = utc_offset_min};
    const bool stored =
        hvt_store_write(HVT_KEY_SETTINGS, &settings, offsetof(hvt_settings, from_hour));
    hvt_retained_load_settings(state);
    return stored;
}

static uint8_t set_clock(hvt_retained *state, const hvt_request *request, hvt_reply *reply) {
    hvt_time time;
    if (!hvt_request_take(request, &time, sizeof time) || time.time_ms / 1000 > UINT32_MAX) {
        return HVT_OUTCOME_MALFORMED;
    }
    const bool zoned = adopt_offset(state, time.utc_offset_min);
    const hvt_contact contact = hvt_contact_offer(state, time.time_ms, time.confirmed);
    const hvt_time_answer answer = {.taken = contact == HVT_CONTACT_TAKEN};
    return zoned && contact != HVT_CONTACT_FLASH_FAILED
               ? hvt_reply_add(reply, &answer, sizeof answer)
               : HVT_OUTCOME_FLASH_FAILED;
}

static uint8_t put_value(hvt_retained *state, const hvt_request *request) {
    if (state->unreadable) {
        return HVT_OUTCOME_FLASH_FAILED;
    }
    const hvt_settings old = state->settings;
    const uint8_t outcome = hvt_stored_put_value(request);
    hvt_retained_load_settings(state);
    if (old.hive[0] != 0 && memcmp(old.hive, state->settings.hive, sizeof old.hive) != 0 &&
        !state->unreadable) {
        hvt_retained_log_note(state, HVT_EVENT_RENAMED);
    }
    return outcome;
}

uint8_t hvt_requests_answer(hvt_retained *state, const hvt_request *request, hvt_reply *reply) {
    switch (request->header.message) {
    case HVT_MESSAGE_STATUS:
        return report(state, reply);
    case HVT_MESSAGE_CLIP_AUDIO:
    case HVT_MESSAGE_CLIP_RESULT:
    case HVT_MESSAGE_METER:
    case HVT_MESSAGE_RECORD:
        hvt_uplink_stop();
        return hvt_jobs_answer(request, reply);
    case HVT_MESSAGE_SET_CLOCK:
        hvt_jobs_mic_off();
        return set_clock(state, request, reply);
    case HVT_MESSAGE_GET_VALUE:
        hvt_jobs_mic_off();
        return hvt_stored_get_value(request, reply);
    case HVT_MESSAGE_PUT_VALUE:
        hvt_jobs_mic_off();
        return put_value(state, request);
    case HVT_MESSAGE_READ_LOG:
        hvt_jobs_mic_off();
        return hvt_stored_read_log(&state->log, request, reply);
    case HVT_MESSAGE_MODEL_INFO:
        return hvt_model_describe(reply);
    case HVT_MESSAGE_MODEL_DATA:
    case HVT_MESSAGE_MODEL_COMMIT:
        hvt_uplink_stop();
        hvt_jobs_mic_off();
        return hvt_model_transfer_answer(request, reply);
    case HVT_MESSAGE_READ_CORE_DUMP:
    case HVT_MESSAGE_TEST_FLASH:
    case HVT_MESSAGE_NAP:
        hvt_jobs_mic_off();
        return hvt_diagnostics_answer(state, request, reply);
    case HVT_MESSAGE_UPLINK:
        hvt_jobs_mic_off();
        return hvt_uploads_answer(state, request, reply);
    default:
        return hvt_connection_answer(request, reply);
    }
}
