#include "app/hvt_listening.h"

#include <string.h>

#include "analysis/hvt_pace.h"
#include "storage/hvt_record.h"
#include "storage/hvt_slots.h"

/* What a burst may take beyond its length, for the microphone to start. */
#define SLACK_MS 2000

void hvt_listening_start(hvt_listening *listening, const hvt_retained *state, uint8_t kind,
                         uint32_t seconds) {
    listening->seconds_left = seconds;
    listening->limit_ms = hvt_board_uptime_ms() + seconds * 1000u + SLACK_MS;
    listening->record = hvt_retained_new_record(state, kind);
    if (!state->settings.always_on && listening->record.time_quality != HVT_TIME_QUALITY_GOOD) {
        listening->record.events = HVT_EVENT_ROUND_THE_CLOCK;
    }
    hvt_burst_start(&listening->burst);
    hvt_listener_reset();
}

static bool is_under_floor(const hvt_retained *state, const hvt_decision *decision) {
    const int16_t floor_db_q8 = state->calibration.floor_db_q8;
    return floor_db_q8 != HVT_NO_LEVEL && hvt_level_db_q8(decision->mean_bands_q16) < floor_db_q8;
}

static bool nothing_flies(const hvt_listening *listening, const hvt_retained *state) {
    const uint16_t *const counts = listening->burst.counts;
    uint32_t flight_s = (uint32_t)counts[HVT_WORKER] + counts[HVT_DRONE];
    const uint32_t counted_s = flight_s + counts[HVT_OTHER];
    for (int own = 0; own < HVT_MOST_OWN_CLASSES; own++) {
        flight_s += listening->record.own_counts[own];
    }
    return !state->settings.steady && !state->settings.always_on &&
           hvt_pace_gives_up(&state->index, counted_s, flight_s);
}

static uint32_t local_hour(const hvt_retained *state, uint32_t time_s) {
    return (uint32_t)(((int64_t)time_s + state->settings.utc_offset_min * 60) / 3600);
}

void hvt_listening_take_profile(const hvt_listening *listening, hvt_retained *state,
                                const hvt_second *second) {
#if HVT_HAS_WINGBEAT
    const uint16_t *const passing_q15 = second->decision.wingbeat_q15[HVT_PASSING];
    if (second->faults == 0) {
        hvt_pitch_add(&state->pitch, passing_q15);
    }
    if (second->faults == 0 && listening->seconds_left > 0) {
        hvt_histogram_add(&state->histogram, passing_q15);
    }
#else
    (void)listening;
    (void)state;
    (void)second;
#endif
}

bool hvt_listening_add(hvt_listening *listening, const hvt_retained *state,
                       const hvt_second *second) {
    const hvt_decision *const decision = &second->decision;
    bool is_full = false;
    if (second->faults != 0) {
        hvt_burst_drop(&listening->burst, second->faults);
    } else if (is_under_floor(state, decision)) {
        hvt_burst_add(&listening->burst, HVT_OTHER, decision->mean_bands_q16);
    } else {
        hvt_burst_add(&listening->burst, decision->label, decision->mean_bands_q16);
        is_full = decision->own_index != HVT_NOT_OWN &&
                  ++listening->record.own_counts[decision->own_index] == UINT8_MAX;
    }
    listening->seconds_left--;
    if (hvt_board_uptime_ms() > listening->limit_ms || nothing_flies(listening, state)) {
        listening->seconds_left = 0;
    }
    return is_full || listening->seconds_left == 0;
}

/* Writes the histogram with the time of `dated`, unless it holds no flight, and empties it. */
static void log_histogram(hvt_retained *state, hvt_record dated) {
    if (state->histogram.flight_s > 0) {
        dated.kind = HVT_RECORD_KIND_WINGBEATS;
        *HVT_RECORD_BODY(&dated, hvt_wingbeats) =
            hvt_histogram_body(&state->histogram, state->pitch.hz_q4);
        hvt_retained_log(state, &dated);
    }
    memset(&state->histogram, 0, sizeof state->histogram);
}

void hvt_listening_log_histogram(hvt_retained *state, bool now) {
    if (state->histogram.heard_s > 0 &&
        (now || local_hour(state, hvt_clock_time_s(&state->clock)) != state->histogram_hour)) {
        log_histogram(state, hvt_retained_new_record(state, HVT_RECORD_KIND_WINGBEATS));
    }
}

void hvt_listening_log(hvt_listening *listening, hvt_retained *state) {
    const char *name;
    for (uint8_t own = 0; (name = hvt_own_class_name(hvt_current_model(), own)) != NULL; own++) {
        hvt_retained_log_name(state, &listening->record, own, name);
    }
    hvt_burst_write(&listening->burst, &listening->record);
    listening->record.worker_hz_q4 = state->pitch.hz_q4;
    hvt_retained_log(state, &listening->record);
    const uint32_t next_s =
        state->settings.always_on ? hvt_clock_time_s(&state->clock) : state->next_burst.time_s;
    state->histogram_hour = local_hour(state, listening->record.time_s);
    if (local_hour(state, next_s) != state->histogram_hour) {
        log_histogram(state, listening->record);
    }
}

void hvt_listening_log_values(hvt_retained *state, const hvt_record *dated) {
    hvt_user_values *const values = &state->values;
    hvt_record record = *dated;
    hvt_values *const body = HVT_RECORD_BODY(&record, hvt_values);
    bool any = false;
    record.kind = HVT_RECORD_KIND_VALUES;
    body->spare = 0;
    for (uint8_t place = 0; place < HVT_MOST_VALUES; place++) {
        const bool has_value =
            (values->in_use >> place & 1) && values->thousandths[place] != HVT_NO_VALUE &&
            hvt_retained_log_name(state, dated, HVT_FIRST_VALUE_SLOT + place, values->names[place]);
        body->thousandths[place] = has_value ? values->thousandths[place] : HVT_NO_VALUE;
        values->thousandths[place] = HVT_NO_VALUE;
        any |= has_value;
    }
    if (any) {
        hvt_retained_log(state, &record);
    }
}
