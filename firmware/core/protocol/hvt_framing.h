/* Frames on the serial port: COBS around a header, a payload and their CRC-32, ended by a zero. */
#ifndef HVT_FRAMING_H
#define HVT_FRAMING_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "formats/hvt_messages.h"

typedef struct {
    hvt_frame_header header;
    const uint8_t *payload; /* valid until the next hvt_framing_receive */
    size_t size;
} hvt_request;

typedef struct {
    uint8_t payload[HVT_MAX_PIECE_BYTES];
    size_t size;
} hvt_reply;

typedef enum { HVT_RECEIVED_NOTHING, HVT_RECEIVED_BYTES, HVT_RECEIVED_REQUEST } hvt_received;

void hvt_framing_reset(void);

/* Takes a bounded number of bytes from the port. Whatever is not a whole request is dropped. */
hvt_received hvt_framing_receive(hvt_request *request);

void hvt_framing_send(hvt_frame_header header, const hvt_reply *reply);

/* Copies the payload's first `size` bytes. False if it is shorter. */
bool hvt_request_take(const hvt_request *request, void *structure, size_t size);

/* Appends as much as fits, and returns HVT_OUTCOME_DONE. */
uint8_t hvt_reply_add(hvt_reply *reply, const void *bytes, size_t size);

#endif
