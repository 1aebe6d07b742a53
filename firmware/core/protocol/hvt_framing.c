#include "protocol/hvt_framing.h"

#include <string.h>

#include "board.h"
#include "dsp/hvt_crc.h"

#define CRC_BYTES sizeof(uint32_t)
#define ENVELOPE_BYTES (sizeof(hvt_frame_header) + CRC_BYTES)
#define FULL_BLOCK 0xFF
/* The CRC-32 of any bytes followed by their own CRC-32. */
#define CRC_RESIDUE 0x2144DF1Cu

static struct {
    uint8_t bytes[256];
    size_t next, end;
} incoming;

static struct {
    uint8_t bytes[HVT_MAX_REQUEST_BYTES + ENVELOPE_BYTES];
    size_t size;
    size_t block_left;
    bool zero_follows;
    bool too_long;
} frame;

#define LONGEST_REPLY (HVT_MAX_PIECE_BYTES + ENVELOPE_BYTES)

static struct {
    /* With a code byte for each block, and a zero at either end. */
    uint8_t bytes[LONGEST_REPLY + LONGEST_REPLY / (FULL_BLOCK - 1) + 3];
    size_t block_start, size;
} outgoing;

static void start_frame(void) {
    frame.size = frame.block_left = 0;
    frame.zero_follows = frame.too_long = false;
}

void hvt_framing_reset(void) {
    incoming.next = incoming.end = 0;
    start_frame();
}

static bool has_room(size_t size) {
    frame.too_long |= size > sizeof frame.bytes - frame.size;
    return !frame.too_long;
}

static void start_block(uint8_t code) {
    if (frame.zero_follows && has_room(1)) {
        frame.bytes[frame.size++] = 0;
    }
    frame.zero_follows = code != FULL_BLOCK;
    frame.block_left = code - 1u;
    if (!has_room(frame.block_left)) {
        frame.block_left = 0;
    }
}

/* Stops early at a zero, which no whole block holds. */
static void continue_block(void) {
    const size_t available = incoming.end - incoming.next;
    const uint8_t *const first = incoming.bytes + incoming.next;
    const uint8_t *const end =
        first + (available < frame.block_left ? available : frame.block_left);
    const uint8_t *from = first;
    uint8_t *to = frame.bytes + frame.size;
    while (from != end && *from != 0) {
        *to++ = *from++;
    }
    const size_t taken = (size_t)(from - first);
    incoming.next += taken;
    frame.size += taken;
    frame.block_left -= taken;
}

static bool finish_frame(hvt_request *request) {
    const size_t size = frame.size;
    const bool whole = !frame.too_long && frame.block_left == 0 && size >= ENVELOPE_BYTES;
    start_frame();
    if (!whole || hvt_crc32(0, frame.bytes, size) != CRC_RESIDUE) {
        return false;
    }
    memcpy(&request->header, frame.bytes, sizeof request->header);
    request->payload = frame.bytes + sizeof request->header;
    request->size = size - ENVELOPE_BYTES;
    return request->header.outcome == HVT_OUTCOME_REQUEST;
}

hvt_received hvt_framing_receive(hvt_request *request) {
    if (incoming.next == incoming.end) {
        incoming.next = 0;
        incoming.end = hvt_board_serial_read(incoming.bytes, sizeof incoming.bytes);
        if (incoming.end == 0) {
            return HVT_RECEIVED_NOTHING;
        }
    }
    while (incoming.next < incoming.end) {
        if (incoming.bytes[incoming.next] == 0) {
            incoming.next++;
            if (finish_frame(request)) {
                return HVT_RECEIVED_REQUEST;
            }
        } else if (frame.block_left == 0) {
            start_block(incoming.bytes[incoming.next++]);
        } else {
            continue_block();
        }
    }
    return HVT_RECEIVED_BYTES;
}

static void close_block(void) {
    outgoing.bytes[outgoing.block_start] = (uint8_t)(outgoing.size - outgoing.block_start);
    outgoing.block_start = outgoing.size++;
}

static void encode(const void *data, size_t size) {
    const uint8_t *bytes = data;
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] != 0) {
            outgoing.bytes[outgoing.size++] = bytes[i];
        }
        if (bytes[i] == 0 || outgoing.size - outgoing.block_start == FULL_BLOCK) {
            close_block();
        }
    }
}

void hvt_framing_send(hvt_frame_header header, const hvt_reply *reply) {
    const uint32_t crc =
        hvt_crc32(hvt_crc32(0, &header, sizeof header), reply->payload, reply->size);
    /* The first zero ends whatever the boot ROM or a broken frame left on the line. */
    outgoing.bytes[0] = 0;
    outgoing.block_start = 1;
    outgoing.size = 2;
    encode(&header, sizeof header);
    encode(reply->payload, reply->size);
    encode(&crc, sizeof crc);
    close_block();
    outgoing.bytes[outgoing.block_start] = 0;
    hvt_board_serial_write(outgoing.bytes, outgoing.size);
}

bool hvt_request_take(const hvt_request *request, void *structure, size_t size) {
    if (request->size < size) {
        return false;
    }
    memcpy(structure, request->payload, size);
    return true;
}

uint8_t hvt_reply_add(hvt_reply *reply, const void *bytes, size_t size) {
    const size_t room = sizeof reply->payload - reply->size;
    size = size < room ? size : room;
    memcpy(reply->payload + reply->size, bytes, size);
    reply->size += size;
    return HVT_OUTCOME_DONE;
}
