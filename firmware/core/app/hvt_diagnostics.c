#include "app/hvt_diagnostics.h"

#include <string.h>

/* The last sector of the core dump's area, which no dump is long enough to reach. */
#define SCRATCH_OFFSET (HVT_CORE_DUMP_AREA_BYTES - HVT_SECTOR_BYTES)
#define PIECE_BYTES 256u

static uint32_t nap_ms;

bool hvt_diagnostics_boot(hvt_retained *state, hvt_reset_cause cause) {
    hvt_nap_report *const nap = &state->nap;
    nap_ms = 0;
    /* No checksum covers the report, so one that cannot be from the last sleep is dropped. */
    const bool is_stale = hvt_board_clock_ms() - nap->clock_ms > 2 * HVT_LONGEST_NAP_MS;
    if (cause == HVT_RESET_POWER_ON || is_stale) {
        memset(nap, 0, sizeof *nap);
    }
    if (!nap->under_way) {
        return false;
    }
    nap->under_way = false;
    nap->woke = cause == HVT_RESET_WAKE;
    /* This copy of the number is wiped whenever retained memory fails its checksum. */
    nap->memory_kept = state->nap_run == nap->run;
    return nap->woke;
}

uint32_t hvt_diagnostics_nap_ms(void) {
    return nap_ms;
}

static uint8_t answer_nap(hvt_retained *state, const hvt_request *request, hvt_reply *reply) {
    hvt_nap asked;
    if (hvt_request_take(request, &asked, sizeof asked) && asked.run != state->nap.run) {
        if (asked.ms == 0 || asked.ms > HVT_LONGEST_NAP_MS) {
            return HVT_OUTCOME_MALFORMED;
        }
        nap_ms = asked.ms;
        state->nap_run = asked.run;
        state->nap = (hvt_nap_report){.run = asked.run, .under_way = true};
    }
    state->nap.clock_ms = hvt_board_clock_ms();
    return hvt_reply_add(reply, &state->nap, sizeof state->nap);
}

static uint8_t read_core_dump(const hvt_request *request, hvt_reply *reply) {
    const uint32_t area_bytes = hvt_board_flash_size(HVT_AREA_CORE_DUMP);
    hvt_dump_span span;
    if (!hvt_request_take(request, &span, sizeof span) || span.count > sizeof reply->payload) {
        return HVT_OUTCOME_MALFORMED;
    }
    if (span.offset >= area_bytes || span.count > area_bytes - span.offset) {
        return HVT_OUTCOME_DONE;
    }
    if (!hvt_board_flash_read(HVT_AREA_CORE_DUMP, span.offset, reply->payload, span.count)) {
        return HVT_OUTCOME_FLASH_FAILED;
    }
    reply->size = span.count;
    return HVT_OUTCOME_DONE;
}

static bool scratch_holds(uint32_t offset, const uint8_t *expected) {
    uint8_t found[PIECE_BYTES];
    return hvt_board_flash_read(HVT_AREA_CORE_DUMP, offset, found, sizeof found) &&
           memcmp(found, expected, sizeof found) == 0;
}

static bool scratch_keeps_what_is_written(void) {
    uint8_t piece[PIECE_BYTES];
    bool good = hvt_board_flash_erase(HVT_AREA_CORE_DUMP, SCRATCH_OFFSET);
    for (uint32_t number = 0; good && number < HVT_SECTOR_BYTES / PIECE_BYTES; number++) {
        const uint32_t offset = SCRATCH_OFFSET + number * PIECE_BYTES;
        memset(piece, 0xFF, sizeof piece);
        good = scratch_holds(offset, piece);
        for (uint32_t at = 0; at < PIECE_BYTES; at++) {
            piece[at] = (uint8_t)(at + number);
        }
        good = good && hvt_board_flash_write(HVT_AREA_CORE_DUMP, offset, piece, sizeof piece) &&
               scratch_holds(offset, piece);
    }
    return good;
}

static uint8_t test_flash(hvt_reply *reply) {
    hvt_flash_test result = {.has_every_partition = true};
    for (int area = 0; area < HVT_AREA_COUNT; area++) {
        if (hvt_board_flash_size((hvt_area)area) == 0) {
            result.has_every_partition = false;
        }
    }
    result.keeps_data = result.has_every_partition && scratch_keeps_what_is_written();
    return hvt_reply_add(reply, &result, sizeof result);
}

uint8_t hvt_diagnostics_answer(hvt_retained *state, const hvt_request *request, hvt_reply *reply) {
    switch (request->header.message) {
    case HVT_MESSAGE_READ_CORE_DUMP:
        return read_core_dump(request, reply);
    case HVT_MESSAGE_TEST_FLASH:
        return test_flash(reply);
    default:
        return answer_nap(state, request, reply);
    }
}
