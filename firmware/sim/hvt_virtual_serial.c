#include <string.h>

#include "formats/hvt_messages.h"
#include "hvt_virtual.h"

static uint32_t baud;
static uint8_t received[HVT_LARGEST_SERIAL_BUFFER], sent[HVT_LARGEST_SERIAL_BUFFER];
static size_t received_next, received_end, sent_size;

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

void hvt_virtual_serial_reset(void) {
    baud = HVT_START_BAUD;
    received_next = received_end = sent_size = 0;
}

uint32_t hvt_virtual_serial_baud(void) {
    return baud;
}

void hvt_virtual_serial_deliver(const uint8_t *bytes, size_t size) {
    received_end -= received_next;
    memmove(received, received + received_next, received_end);
    received_next = 0;
    size = smaller(size, hvt_board_serial_buffer_bytes() - received_end);
    memcpy(received + received_end, bytes, size);
    received_end += size;
}

bool hvt_virtual_serial_nearly_full(void) {
    return sent_size > sizeof sent / 2;
}

size_t hvt_virtual_serial_collect(uint8_t *bytes) {
    const size_t size = sent_size;
    memcpy(bytes, sent, size);
    sent_size = 0;
    return size;
}

uint32_t hvt_board_serial_buffer_bytes(void) {
    return (uint32_t)smaller(hvt_virtual_setup.serial_buffer_bytes, sizeof received);
}

bool hvt_board_serial_has_baud(void) {
    return hvt_virtual_setup.has_baud;
}

void hvt_board_serial_set_baud(uint32_t rate) {
    baud = rate;
}

size_t hvt_board_serial_read(uint8_t *bytes, size_t capacity) {
    const size_t size = smaller(capacity, received_end - received_next);
    memcpy(bytes, received + received_next, size);
    received_next += size;
    return size;
}

void hvt_board_serial_write(const uint8_t *bytes, size_t size) {
    size = smaller(size, sizeof sent - sent_size);
    memcpy(sent + sent_size, bytes, size);
    sent_size += size;
}
