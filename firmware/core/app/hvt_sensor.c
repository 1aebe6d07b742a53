/* One wake: serve a host, listen if a burst is due, and then choose how long to sleep. */
#include "app/hvt_sensor.h"

#include <string.h>

#include "analysis/hvt_burst.h"
#include "app/hvt_requests.h"
#include "app/hvt_uploads.h"
#include "audio/hvt_microphone.h"
#include "protocol/hvt_connection.h"
#include "protocol/hvt_jobs.h"
#include "storage/hvt_slots.h"

/* What a burst may take beyond its length, for the microphone to start. */
#define BURST_SLACK_MS 2000

static hvt_retained *state;

static struct {
    bool browned_out;
    /* Until then somebody may be at hand, so the sensor listens, without logging, for them. */
    uint64_t attended_until_ms;
    uint64_t look_until_ms; /* for a host, with the microphone off */
    bool lit;
    uint32_t seconds_left; /* of the burst under way, if there is one */
    uint64_t burst_limit_ms;
    bool burst_heard;
    hvt_record record;
    hvt_burst burst;
} wake;

/* The brown-out detector trips below the flash's lowest voltage, so this is what guards a write. A
 * host that talks also powers the board. */
static bool has_power(void) {
    const uint16_t battery_mv = hvt_board_battery_mv();
    state->battery_low =
        battery_mv >= HVT_NO_BATTERY_MV &&
        battery_mv < (state->battery_low ? HVT_RECOVERED_BATTERY_MV : HVT_LOW_BATTERY_MV);
    if (state->battery_low) {
        state->events |= HVT_EVENT_LOW_BATTERY;
    }
    return hvt_connection_is_open() || !(state->battery_low || wake.browned_out);
}

void hvt_sensor_boot(void) {
    const hvt_reset_cause cause = hvt_board_reset_cause();
    state = hvt_board_retained();
    memset(&wake, 0, sizeof wake);
    hvt_slots_boot();
    hvt_microphone_reset();
    hvt_listener_reset();
    hvt_connection_reset();
    hvt_requests_reset();
    hvt_retained_boot(state, cause);
    hvt_uploads_boot(state, cause);
    wake.browned_out = cause == HVT_RESET_BROWN_OUT;
    /* From now, since replaying a full log takes longer than the short look. */
    wake.look_until_ms =
        hvt_board_uptime_ms() +
        (cause == HVT_RESET_POWER_ON ? HVT_HOST_LOOK_AFTER_RESET_MS : HVT_HOST_LOOK_MS);
    if (cause != HVT_RESET_WAKE && has_power()) {
        wake.attended_until_ms = hvt_board_uptime_ms() + HVT_AWAKE_AFTER_BOOT_S * 1000;
    }
}

static void start_burst(void) {
    const hvt_settings *const settings = &state->settings;
    wake.seconds_left = settings->always_on ? settings->interval_min * 60u : settings->burst_s;
    wake.burst_limit_ms = hvt_board_uptime_ms() + wake.seconds_left * 1000u + BURST_SLACK_MS;
    wake.burst_heard = false;
    wake.record = hvt_retained_new_record(state, HVT_RECORD_KIND_LISTENED);
    if (!settings->always_on && wake.record.time_quality != HVT_TIME_QUALITY_GOOD) {
        wake.record.events = HVT_EVENT_ROUND_THE_CLOCK;
    }
    hvt_burst_start(&wake.burst);
    hvt_listener_reset();
}

static void end_burst(void) {
    wake.seconds_left = 0;
    hvt_jobs_mic_off();
    if (wake.burst_heard && has_power()) {
        hvt_burst_write(&wake.burst, &wake.record);
        hvt_retained_log(state, &wake.record);
    }
}

static void on_connect(void) {
    wake.browned_out = false;
    if (wake.seconds_left > 0) {
        end_burst();
    }
}

/* Answers at most one request, and gives a host's job at most one buffer. False if idle. */
static bool serve_host(void) {
    static hvt_reply reply;
    hvt_request request;
    const bool was_open = hvt_connection_is_open();
    const hvt_received received = hvt_connection_receive(&request);
    if (received == HVT_RECEIVED_REQUEST) {
        if (!was_open) {
            on_connect();
        }
        reply.size = 0;
        hvt_connection_reply(&request, hvt_requests_answer(state, &request, &reply), &reply);
    }
    return hvt_jobs_step() || received != HVT_RECEIVED_NOTHING;
}

static void count(const hvt_second *second) {
    const hvt_decision *const decision = &second->decision;
    const int16_t floor_db_q8 = state->calibration.floor_db_q8;
    if (second->faults != 0) {
        hvt_burst_drop(&wake.burst, second->faults);
    } else {
        const bool too_faint =
            floor_db_q8 != HVT_NO_LEVEL && hvt_level_db_q8(decision->mean_bands_q16) < floor_db_q8;
        hvt_burst_add(&wake.burst, too_faint ? HVT_OTHER : decision->label,
                      decision->mean_bands_q16);
    }
    wake.burst_heard = true;
    if (--wake.seconds_left == 0 || hvt_board_uptime_ms() > wake.burst_limit_ms) {
        end_burst();
    }
}

static bool listen(void) {
    static hvt_second second;
    const hvt_heard heard = hvt_listener_step(hvt_current_model(), 0, &second);
    if (heard == HVT_HEARD_SECOND) {
        state->faults = second.faults;
        state->slot = hvt_microphone_slot();
        hvt_requests_note(&second);
        if (wake.seconds_left > 0) {
            count(&second);
        }
    }
    return heard != HVT_HEARD_NOTHING;
}

/* A burst that falls due while a host talks is left out. */
static void follow_schedule(void) {
    const bool due = hvt_clock_time_s(&state->clock) >= state->due_s;
    if (due) {
        hvt_retained_plan(state);
    }
    if ((due || state->settings.always_on) && !hvt_connection_is_open() && has_power()) {
        start_burst();
    }
}

/* True while the radio is on. A burst that is due goes first, unless one has just ended. */
static bool upload(bool attended) {
    if (wake.seconds_left == 0 && hvt_uploads_is_due(state, attended) &&
        (wake.burst_heard || hvt_clock_time_s(&state->clock) < state->due_s)) {
        hvt_uploads_start(state, has_power() && !state->battery_low);
    }
    return hvt_uploads_step(state);
}

static void light(bool on) {
    if (on != wake.lit) {
        hvt_board_led(on);
        wake.lit = on;
    }
}

/* A RESET clears the clock, so the newest record is all that tells when it came. */
static void log_sign_of_life(void) {
    const uint64_t next_wake_s = hvt_clock_time_ms(&state->clock) / 1000 + HVT_LONGEST_SLEEP_S;
    if (next_wake_s > (uint64_t)state->newest.time_s + HVT_LONGEST_SILENCE_S && has_power()) {
        hvt_record record = hvt_retained_new_record(state, HVT_RECORD_KIND_NOTE);
        hvt_retained_log(state, &record);
    }
}

static uint32_t fall_asleep(void) {
    hvt_jobs_mic_off();
    log_sign_of_life();
    hvt_index_reach(&state->index, hvt_clock_time_s(&state->clock));
    const int64_t until_due_ms =
        (int64_t)state->due_s * 1000 - (int64_t)hvt_clock_time_ms(&state->clock);
    uint32_t sleep_ms = HVT_LONGEST_SLEEP_S * 1000;
    if (wake.browned_out) {
        sleep_ms = HVT_BROWN_OUT_SLEEP_S * 1000;
    } else if (until_due_ms < sleep_ms) {
        sleep_ms = until_due_ms > 0 ? (uint32_t)until_due_ms : 0;
    }
    hvt_clock_seal(&state->clock);
    return hvt_clock_sleep_for(&state->clock, sleep_ms);
}

uint32_t hvt_sensor_step(void) {
    bool busy = serve_host();
    const uint64_t now_ms = hvt_board_uptime_ms();
    if (hvt_connection_is_open() &&
        wake.attended_until_ms < now_ms + HVT_AWAKE_AFTER_HOST_S * 1000) {
        wake.attended_until_ms = now_ms + HVT_AWAKE_AFTER_HOST_S * 1000;
    }
    const bool attended = now_ms < wake.attended_until_ms;
    light(attended);
    if (upload(attended)) {
        hvt_board_idle(hvt_connection_is_open() ? 1 : 5);
        return 0;
    }
    if (wake.seconds_left == 0) {
        follow_schedule();
    }
    if (wake.seconds_left > 0 || attended) {
        busy |= !hvt_jobs_running() && listen();
    } else if (now_ms < wake.look_until_ms || hvt_board_host_present()) {
        hvt_jobs_mic_off();
    } else {
        return fall_asleep();
    }
    if (!busy) {
        hvt_board_idle(hvt_connection_is_open() ? 1 : 10);
    }
    return 0;
}
