/* When the radio runs, and the upload cursor, which says what it has sent. */
#include "uplink/hvt_uplink.h"

#include <string.h>

#include "protocol/hvt_connection.h"
#include "protocol/hvt_jobs.h"
#include "storage/hvt_store.h"
#include "uplink/hvt_sender.h"

static struct {
    bool under_way;
    bool asked;    /* by a host, and not yet begun */
    bool for_host; /* the one under way was asked for */
    uint32_t run;
    uint64_t started_ms;
} attempt;

/* By the own clock, which no setting of the time moves. */
static void wait_for(const hvt_uplink_context *context, uint32_t seconds) {
    const uint32_t asleep_s =
        (uint32_t)((int64_t)seconds * 1000000 / (1000000 + context->slow_ppm));
    context->state->due_own_s =
        context->own_s + (context->settings->always_on ? seconds : asleep_s);
}

static void load(const hvt_uplink_context *context) {
    hvt_uplink_state *const uplink = context->state;
    hvt_upload_cursor *const cursor = &uplink->cursor;
    memset(cursor, 0, sizeof *cursor);
    uplink->loaded =
        context->log->slots > 0 &&
        hvt_store_read(HVT_UPLINK_KEY_CURSOR, cursor, sizeof *cursor, NULL) != HVT_UNREADABLE;
    if (!uplink->loaded) {
        *cursor = (hvt_upload_cursor){.outcome = HVT_UPLOAD_FLASH_UNREADABLE};
        return;
    }
    /* Only a log that was erased lies behind its cursor. */
    if (cursor->counted > context->log->end || cursor->delivered > context->log->end) {
        cursor->counted = cursor->delivered = 0;
    }
    if (cursor->trying) {
        cursor->outcome = HVT_UPLOAD_RESTARTED;
        wait_for(context, hvt_sender_wait_s(context, 0));
    }
}

void hvt_uplink_boot(const hvt_uplink_context *context, hvt_reset_cause cause) {
    memset(&attempt, 0, sizeof attempt);
    if (!context->state->loaded) {
        load(context);
    }
    if (cause == HVT_RESET_BROWN_OUT) {
        context->state->cursor.outcome = HVT_UPLOAD_LOW_BATTERY;
        wait_for(context, HVT_BROWN_OUT_QUIET_S);
    }
}

/* After each attempt, since `sensor status` often follows a RESET. If it fails, records repeat. */
static void store(const hvt_upload_cursor *cursor) {
    (void)hvt_store_write(HVT_UPLINK_KEY_CURSOR, cursor, sizeof *cursor);
}

/* False if the log cannot be read. */
static bool add_up(hvt_upload_cursor *cursor, const hvt_log *log) {
    if (cursor->counted < log->start) {
        cursor->counted = log->start;
    }
    hvt_log_reader reader = {.log = log};
    for (; cursor->counted < log->end; cursor->counted++) {
        hvt_record record;
        const hvt_lookup lookup = hvt_log_read_ahead(&reader, cursor->counted, &record);
        if (lookup == HVT_UNREADABLE) {
            return false;
        }
        if (lookup == HVT_FOUND && record.kind == HVT_RECORD_KIND_LISTENED) {
            for (size_t role = 0; role < sizeof cursor->totals / sizeof *cursor->totals; role++) {
                cursor->totals[role] += record.counts[role];
            }
        }
    }
    return true;
}

/* HVT_UPLOAD_DONE, or why no attempt can be made. */
static uint8_t prepare(const hvt_uplink_context *context) {
    if (!context->state->loaded) {
        load(context);
    }
    return context->state->loaded && add_up(&context->state->cursor, context->log)
               ? hvt_sender_prepare(context)
               : HVT_UPLOAD_FLASH_UNREADABLE;
}

bool hvt_uplink_is_due(const hvt_uplink_context *context, bool attended) {
    return !attempt.under_way &&
           (attended ? attempt.asked : context->own_s >= context->state->due_own_s);
}

void hvt_uplink_start(const hvt_uplink_context *context, bool has_power_to_spare) {
    hvt_uplink_state *const uplink = context->state;
    attempt.for_host = attempt.asked;
    attempt.asked = false;
    hvt_jobs_mic_off();
    const uint8_t readiness = has_power_to_spare ? prepare(context) : HVT_UPLOAD_LOW_BATTERY;
    if (readiness != HVT_UPLOAD_DONE) {
        uplink->cursor.outcome = readiness;
        wait_for(context, HVT_FIRST_RETRY_S);
        return;
    }
    /* A reset soon brings an attempt. If that resets the chip, it must not bring another. */
    if (!uplink->tried) {
        uplink->tried = true;
        uplink->cursor.trying = true;
        store(&uplink->cursor);
    }
    attempt.under_way = true;
    attempt.started_ms = hvt_board_uptime_ms();
    hvt_sender_start(context);
}

static void finish(const hvt_uplink_context *context, uint8_t outcome) {
    hvt_uplink_state *const uplink = context->state;
    hvt_uplink_stop();
    uplink->cursor.outcome = outcome;
    uplink->cursor.trying = false;
    uplink->cursor.tried_s = context->time_s;
    if (outcome == HVT_UPLOAD_DONE) {
        uplink->cursor.succeeded_s = uplink->cursor.tried_s;
        uplink->introduced = true;
        uplink->failures = 0;
    } else if (outcome == HVT_UPLOAD_NOT_ALLOWED) {
        /* The broker is there, and may be taking the other topics, so the usual hours hold. */
        uplink->failures = 0;
    } else if (uplink->failures < UINT8_MAX) {
        uplink->failures++;
    }
    wait_for(context, hvt_sender_wait_s(context, uplink->failures));
    store(&uplink->cursor);
}

bool hvt_uplink_step(hvt_uplink_context *context) {
    if (attempt.under_way && !attempt.for_host && hvt_connection_is_open()) {
        hvt_uplink_stop();
    }
    if (attempt.under_way) {
        const uint8_t outcome =
            hvt_sender_step(context, (uint32_t)(hvt_board_uptime_ms() - attempt.started_ms));
        if (outcome != HVT_UPLOAD_UNDER_WAY) {
            finish(context, outcome);
        }
    }
    return attempt.under_way;
}

void hvt_uplink_stop(void) {
    if (attempt.under_way) {
        hvt_board_radio_off();
    }
    attempt.under_way = attempt.asked = false;
}

uint8_t hvt_uplink_answer(const hvt_uplink_context *context, const hvt_request *request,
                          hvt_reply *reply) {
    hvt_uplink_state *const uplink = context->state;
    hvt_run wanted;
    if (hvt_request_take(request, &wanted, sizeof wanted) && wanted.run != attempt.run) {
        hvt_uplink_stop();
        attempt.run = wanted.run;
        attempt.asked = true;
        uplink->introduced = false;
        uplink->failures = 0;
        wait_for(context, 0);
    }
    hvt_uplink_status status = {
        .busy = attempt.under_way || attempt.asked,
        .run = attempt.run,
        .outcome = uplink->cursor.outcome,
        .tried_s = uplink->cursor.tried_s,
        .succeeded_s = uplink->cursor.succeeded_s,
        .old_version = uplink->cursor.old_version,
    };
    return hvt_sender_describe(context, &status) ? hvt_reply_add(reply, &status, sizeof status)
                                                 : HVT_OUTCOME_FLASH_FAILED;
}
