#include "protocol/hvt_connection.h"

#include <string.h>

#include "board.h"
#include "generated/hvt_hardware.h"
#include "generated/hvt_version.h"
#include "model/hvt_checksums.h"
#include "protocol/hvt_jobs.h"
#include "storage/hvt_slots.h"

static struct {
    bool open;
    uint64_t heard_ms;
    uint32_t baud;
    uint32_t wanted_baud;
} connection;

void hvt_connection_reset(void) {
    memset(&connection, 0, sizeof connection);
    connection.baud = connection.wanted_baud = HVT_START_BAUD;
    hvt_framing_reset();
    hvt_jobs_reset();
}

bool hvt_connection_is_open(void) {
    return connection.open;
}

static void disconnect(void) {
    connection.open = false;
    connection.wanted_baud = HVT_START_BAUD;
    hvt_jobs_end();
}

static void apply_baud(void) {
    if (connection.wanted_baud != connection.baud) {
        connection.baud = connection.wanted_baud;
        hvt_board_serial_set_baud(connection.baud);
    }
}

hvt_received hvt_connection_receive(hvt_request *request) {
    const hvt_received received = hvt_framing_receive(request);
    if (received == HVT_RECEIVED_REQUEST) {
        connection.open = true;
    } else if (connection.open &&
               hvt_board_uptime_ms() - connection.heard_ms > HVT_HOST_SILENCE_MS) {
        disconnect();
        apply_baud();
    }
    return received;
}

void hvt_connection_reply(const hvt_request *request, uint8_t outcome, const hvt_reply *reply) {
    hvt_frame_header header = request->header;
    header.outcome = outcome;
    hvt_framing_send(header, reply);
    connection.heard_ms = hvt_board_uptime_ms();
    /* The host waits for the reply at the old rate, so a new rate starts only now. */
    apply_baud();
}

static uint8_t greet(hvt_reply *reply) {
    hvt_hello hello = {
        .protocol = HVT_PROTOCOL_VERSION,
        .model_id_bits = hvt_current_model()->id,
        .sample_rate = HVT_SAMPLE_RATE,
        .buffer_bytes = hvt_board_serial_buffer_bytes(),
        .has_baud = hvt_board_serial_has_baud(),
        .firmware = HVT_FIRMWARE_VERSION,
        .board = HVT_BOARD_NAME,
        .microphone = HVT_MIC_NAME,
    };
    hvt_board_unique_id(hello.unique_id);
    return hvt_reply_add(reply, &hello, sizeof hello);
}

static uint8_t want_baud(const hvt_request *request) {
    hvt_baud asked;
    if (!hvt_request_take(request, &asked, sizeof asked) || asked.baud < HVT_START_BAUD ||
        asked.baud > HVT_MAX_BAUD || !hvt_board_serial_has_baud()) {
        return HVT_OUTCOME_MALFORMED;
    }
    connection.wanted_baud = asked.baud;
    return HVT_OUTCOME_DONE;
}

static uint8_t sum_tables(hvt_reply *reply) {
    hvt_checksums checksums;
    for (int stage = 0; stage < HVT_STAGE_COUNT; stage++) {
        checksums.stages[stage] = hvt_stage_checksum(hvt_current_model(), (hvt_stage)stage);
    }
    return hvt_reply_add(reply, &checksums, sizeof checksums);
}

static uint8_t report_resources(hvt_reply *reply) {
    hvt_resources resources = {
        .cycles_per_us = hvt_board_cycles_per_us(),
        .stack_free_bytes = hvt_board_stack_free_bytes(),
        .lowest_free_heap_bytes = hvt_board_lowest_free_heap_bytes(),
    };
    memcpy(resources.source_hash, hvt_board_source_hash(), sizeof resources.source_hash - 1);
    return hvt_reply_add(reply, &resources, sizeof resources);
}

uint8_t hvt_connection_answer(const hvt_request *request, hvt_reply *reply) {
    switch (request->header.message) {
    case HVT_MESSAGE_HELLO:
        return greet(reply);
    case HVT_MESSAGE_GOODBYE:
        disconnect();
        return HVT_OUTCOME_DONE;
    case HVT_MESSAGE_SET_BAUD:
        return want_baud(request);
    case HVT_MESSAGE_ECHO:
        return hvt_reply_add(reply, request->payload, request->size);
    case HVT_MESSAGE_CHECKSUMS:
        return sum_tables(reply);
    case HVT_MESSAGE_RESOURCES:
        return report_resources(reply);
    default:
        return HVT_OUTCOME_UNKNOWN_MESSAGE;
    }
}
