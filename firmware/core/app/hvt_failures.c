#include "app/hvt_failures.h"

#include <string.h>

#include "dsp/hvt_crc.h"
#include "formats/hvt_records.h"
#include "formats/hvt_settings.h"

/* Failures that are closer together than this count as "in a row". It is longer than a sleep, so
 * that it covers a crash at every wake. */
#define SOON_MS ((HVT_LONGEST_SLEEP_S + 300) * 1000)

static uint32_t crc_of(const hvt_failures *failures) {
    return hvt_crc32(0, failures, offsetof(hvt_failures, crc));
}

static uint16_t event_of(hvt_reset_cause cause) {
    switch (cause) {
    case HVT_RESET_BROWN_OUT:
        return HVT_EVENT_BROWN_OUT;
    case HVT_RESET_CRASH:
        return HVT_EVENT_CRASH;
    case HVT_RESET_WATCHDOG:
        return HVT_EVENT_WATCHDOG;
    default:
        return 0;
    }
}

/* One crash costs no rest. The second costs a minute, and each further one twice as long. */
static uint32_t rest_s(hvt_reset_cause cause, uint16_t in_a_row) {
    uint32_t seconds = in_a_row > 1 ? HVT_FIRST_REST_S : 0;
    for (int failure = 2; failure < in_a_row && seconds < HVT_LONGEST_REST_S; failure++) {
        seconds *= 2;
    }
    return cause == HVT_RESET_BROWN_OUT || seconds > HVT_LONGEST_REST_S ? HVT_LONGEST_REST_S
                                                                        : seconds;
}

bool hvt_failures_boot(hvt_failures *failures, hvt_reset_cause cause) {
    const uint16_t event = event_of(cause);
    const uint64_t now_ms = hvt_board_clock_ms();
    if (cause == HVT_RESET_POWER_ON || failures->crc != crc_of(failures)) {
        memset(failures, 0, sizeof *failures);
    }
    if (event != 0) {
        const bool soon = now_ms < failures->rest_until_ms + SOON_MS;
        failures->in_a_row = (uint16_t)(soon ? failures->in_a_row + (failures->in_a_row < 99) : 1);
        failures->rest_until_ms = now_ms + rest_s(cause, failures->in_a_row) * 1000u;
    } else if (cause != HVT_RESET_WAKE) {
        failures->in_a_row = 0;
        failures->rest_until_ms = 0;
    }
    hvt_failures_set_events(failures, failures->events | event);
    return event != 0;
}

uint32_t hvt_failures_rest_left_ms(const hvt_failures *failures) {
    const uint64_t now_ms = hvt_board_clock_ms();
    return now_ms < failures->rest_until_ms ? (uint32_t)(failures->rest_until_ms - now_ms) : 0;
}

void hvt_failures_end_rest(hvt_failures *failures) {
    failures->rest_until_ms = 0;
    failures->crc = crc_of(failures);
}

void hvt_failures_set_events(hvt_failures *failures, uint16_t events) {
    failures->events = events;
    failures->crc = crc_of(failures);
}
