/* One wake: serve a host, listen if a burst is due, and then choose how long to sleep. */
#include "app/hvt_sensor.h"

#include <string.h>

#include "analysis/hvt_pace.h"
#include "app/hvt_diagnostics.h"
#include "app/hvt_listening.h"
#include "app/hvt_requests.h"
#include "app/hvt_uploads.h"
#include "audio/hvt_microphone.h"
#include "protocol/hvt_connection.h"
#include "protocol/hvt_jobs.h"
#include "storage/hvt_record.h"
#include "storage/hvt_slots.h"

/* From this many failures in a row on, the cause may lie in the boot itself. So the sensor rests
 * before it reads the log or runs the user's code. */
#define FAILURES_THAT_SUSPEND 3
#define CRASHES (HVT_EVENT_CRASH | HVT_EVENT_WATCHDOG)
#define NAP_DELAY_MS 300

static hvt_retained *state;

static struct {
    bool browned_out;
    bool user_code_runs;
    /* Until then somebody may be at hand, so the sensor listens for them, without logging. */
    uint64_t attended_until_ms;
    uint64_t look_until_ms; /* for a host, with the microphone off */
    bool lit;
    bool has_listened; /* the latest burst of this wake heard at least a second */
    hvt_listening listening;
} wake;

static bool is_resting(void) {
    return hvt_failures_rest_left_ms(&state->failures) > 0;
}

static bool in_burst(void) {
    return wake.listening.seconds_left > 0;
}

/* A host that talks also powers the board. */
static bool may_write(void) {
    const uint16_t battery_mv = hvt_board_battery_mv();
    return hvt_connection_is_open() || battery_mv < HVT_NO_BATTERY_MV ||
           battery_mv >= HVT_LAST_WRITE_MV;
}

/* Writes an event at once, because a battery swap would wipe it from memory. A cell that is too
 * flat even for one write leaves it waiting there. */
static void leave_trace(uint8_t events) {
    hvt_failures_set_events(&state->failures, state->failures.events | events);
    if (may_write()) {
        hvt_jobs_mic_off();
        hvt_retained_log_note(state, 0);
    }
}

/* Whether the sensor may begin something that costs charge. */
static bool may_work(void) {
    const uint16_t battery_mv = hvt_board_battery_mv();
    const bool was_low = state->battery_low;
    state->battery_low = battery_mv >= HVT_NO_BATTERY_MV &&
                         battery_mv < (was_low ? HVT_RECOVERED_BATTERY_MV : HVT_LOW_BATTERY_MV);
    if (state->battery_low && !was_low && !wake.browned_out) {
        leave_trace(HVT_EVENT_LOW_BATTERY);
    }
    return hvt_connection_is_open() || !(state->battery_low || is_resting());
}

static uint32_t look_ms(hvt_reset_cause cause) {
    switch (cause) {
    case HVT_RESET_POWER_ON:
        return HVT_HOST_LOOK_AFTER_RESET_MS;
    case HVT_RESET_CRASH:
    case HVT_RESET_WATCHDOG:
        return HVT_HOST_LOOK_AFTER_CRASH_MS;
    default:
        return HVT_HOST_LOOK_MS;
    }
}

void hvt_sensor_boot(void) {
    const hvt_reset_cause cause = hvt_board_reset_cause();
    state = hvt_board_retained();
    memset(&wake, 0, sizeof wake);
    const bool failed = hvt_failures_boot(&state->failures, cause);
    const bool suspended = state->failures.in_a_row >= FAILURES_THAT_SUSPEND && is_resting();
    wake.browned_out = cause == HVT_RESET_BROWN_OUT;
    hvt_slots_boot();
    hvt_microphone_reset();
    hvt_listener_reset();
    hvt_connection_reset();
    hvt_requests_reset();
    hvt_retained_boot(state, cause, suspended);
    /* A second brown-out in a row may have come from writing the note of the first. */
    if ((state->failures.events & CRASHES) != 0 ||
        (wake.browned_out && state->failures.in_a_row == 1)) {
        leave_trace(0);
    }
    hvt_uploads_boot(state, cause);
    const bool works = may_work();
    wake.user_code_runs = works;
    if (wake.user_code_runs) {
        hvt_board_user_boot();
    }
    /* The look for a host counts from now and not from the boot, because reading a full log can
     * take longer than the whole look. */
    wake.look_until_ms = hvt_board_uptime_ms() + look_ms(cause);
    if (hvt_diagnostics_boot(state, cause) || (cause != HVT_RESET_WAKE && !failed && works)) {
        wake.attended_until_ms = hvt_board_uptime_ms() + HVT_AWAKE_AFTER_BOOT_S * 1000;
    }
}

/* The name's own place, or else one that never had a name, or else one that is out of use. */
static int place_for_value(const hvt_user_values *values, const char *name, size_t size) {
    int unnamed = -1, unused = -1;
    for (int place = HVT_MOST_VALUES - 1; place >= 0; place--) {
        if (memcmp(values->names[place], name, size) == 0) {
            return place;
        }
        unnamed = values->names[place][0] == 0 ? place : unnamed;
        unused = values->in_use >> place & 1 ? unused : place;
    }
    return unnamed >= 0 ? unnamed : unused;
}

bool hvt_sensor_set_value(const char *name, int32_t thousandths) {
    hvt_user_values *const values = &state->values;
    const size_t size = strlen(name) + 1;
    const int place = size > 1 && size <= HVT_NAME_BYTES ? place_for_value(values, name, size) : -1;
    if (place < 0) {
        return false;
    }
    memcpy(values->names[place], name, size);
    values->in_use = (uint8_t)(values->in_use | 1 << place);
    values->thousandths[place] = thousandths;
    return true;
}

static void end_burst(void) {
    wake.listening.seconds_left = 0;
    hvt_jobs_mic_off();
    if (wake.has_listened && may_write()) {
        hvt_listening_log(&wake.listening, state);
        if (wake.user_code_runs) {
            hvt_board_user_after_burst(&wake.listening.record);
        }
        hvt_listening_log_values(state, &wake.listening.record);
    }
}

static void start_burst(uint8_t kind, uint32_t seconds) {
    wake.has_listened = false;
    hvt_listening_start(&wake.listening, state, kind, seconds);
}

static void on_connect(void) {
    wake.browned_out = false;
    hvt_failures_end_rest(&state->failures);
    if (in_burst()) {
        end_burst();
    }
    if (state->histogram.heard_s > 0) {
        hvt_jobs_mic_off();
        hvt_listening_log_histogram(state, true);
    }
    /* A failure waits here if the sensor rested before it had read its log. */
    if ((state->failures.events & (CRASHES | HVT_EVENT_BROWN_OUT)) != 0) {
        hvt_jobs_mic_off();
        hvt_retained_retry(state);
        leave_trace(0);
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
    wake.has_listened = true;
    if (hvt_listening_add(&wake.listening, state, second)) {
        const uint32_t seconds_left = wake.listening.seconds_left;
        end_burst();
        if (seconds_left > 0) {
            start_burst(wake.listening.record.kind, seconds_left);
        }
    }
}

static bool listen(void) {
    static hvt_second second;
    const hvt_heard heard = hvt_listener_step(hvt_current_model(), state->pitch.hz_q4, &second);
    if (heard == HVT_HEARD_SECOND) {
        state->faults = second.faults;
        state->slot = hvt_microphone_slot();
        hvt_requests_note(&second);
        hvt_listening_take_profile(&wake.listening, state, &second);
        if (in_burst()) {
            count(&second);
        }
    }
    return heard != HVT_HEARD_NOTHING;
}

/* A burst that falls due while a host talks is left out. */
static void follow_schedule(void) {
    const hvt_settings *const settings = &state->settings;
    const hvt_appointment next = state->next_burst;
    const bool due = hvt_clock_time_s(&state->clock) >= next.time_s;
    if (due) {
        hvt_retained_plan(state);
    }
    if (!(due || settings->always_on) || state->unreadable || hvt_connection_is_open() ||
        !may_work()) {
        return;
    }
    if (settings->always_on) {
        start_burst(HVT_RECORD_KIND_LISTENED, settings->interval_min * 60u);
        return;
    }
    uint32_t seconds = next.is_control ? settings->burst_s / 2u : settings->burst_s;
    if (!settings->steady) {
        seconds = hvt_pace_burst_s(&state->index, next, seconds, hvt_clock_time_s(&state->clock));
    }
    if (seconds > 0) {
        start_burst(next.is_control ? HVT_RECORD_KIND_CONTROL : HVT_RECORD_KIND_LISTENED, seconds);
    }
}

/* Starts an upload that is due, and returns true while the radio is on. A burst that is also due
 * goes first. After a burst the upload has its turn, so that it is never put off for ever. */
static bool upload(bool attended) {
    if (!in_burst() && !is_resting() && hvt_uploads_is_due(state, attended) &&
        (wake.has_listened || hvt_clock_time_s(&state->clock) < state->next_burst.time_s)) {
        hvt_uploads_start(state, may_work() && !state->battery_low);
    }
    return hvt_uploads_step(state);
}

static void light(bool on) {
    if (on != wake.lit) {
        hvt_board_led(on);
        wake.lit = on;
    }
}

/* Writes a note when the log would otherwise stay silent for too long. A RESET clears the clock,
 * and the time of the newest record is then the only clue to when that happened. */
static void log_sign_of_life(void) {
    const uint64_t next_wake_s = hvt_clock_time_ms(&state->clock) / 1000 + HVT_LONGEST_SLEEP_S;
    if (next_wake_s > (uint64_t)state->newest.time_s + HVT_LONGEST_SILENCE_S && may_work() &&
        hvt_retained_log_note(state, 0)) {
        const hvt_record note = state->newest;
        hvt_listening_log_values(state, &note);
    }
}

/* How long to sleep, counted by the sleep clock and so with its drift allowed for. */
static uint32_t sleep_ms(void) {
    const uint32_t rest_ms = hvt_failures_rest_left_ms(&state->failures);
    const int64_t until_due_ms =
        (int64_t)state->next_burst.time_s * 1000 - (int64_t)hvt_clock_time_ms(&state->clock);
    uint32_t true_ms = HVT_LONGEST_SLEEP_S * 1000;
    if (rest_ms > 0) {
        /* After a brown-out, even a look for a host may be too much for the cell. */
        return wake.browned_out || rest_ms < true_ms ? rest_ms : true_ms;
    }
    if (until_due_ms < true_ms) {
        true_ms = until_due_ms > 0 ? (uint32_t)until_due_ms : 0;
    }
    return hvt_clock_sleep_for(&state->clock, true_ms);
}

static uint32_t fall_asleep(void) {
    hvt_jobs_mic_off();
    if (wake.user_code_runs) {
        hvt_board_user_before_sleep();
    }
    if (!state->battery_low && !is_resting()) {
        hvt_listening_log_histogram(state, false);
    }
    log_sign_of_life();
    hvt_index_reach(&state->index, hvt_clock_time_s(&state->clock));
    hvt_retained_seal(state);
    return sleep_ms();
}

static uint32_t take_nap(void) {
    hvt_uplink_stop();
    light(false);
    /* A USB port that vanishes before the host has closed it comes back under another name. */
    hvt_board_idle(NAP_DELAY_MS);
    (void)fall_asleep();
    return hvt_diagnostics_nap_ms();
}

uint32_t hvt_sensor_step(void) {
    bool busy = serve_host();
    if (hvt_diagnostics_nap_ms() > 0 && !hvt_connection_is_open()) {
        return take_nap();
    }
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
    if (!in_burst()) {
        follow_schedule();
    }
    if (in_burst() || attended) {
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
