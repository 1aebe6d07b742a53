/* Both radios. What the core asks of them is queued for the host, which has the network. */
#include <string.h>

#include "hvt_radio_calls.h"
#include "hvt_virtual.h"
#include "uplink/hvt_radio.h"

static uint8_t events[32 * 1024];
static size_t events_size;

static struct {
    bool on;
    uint64_t ready_ms;
    hvt_radio_answer answer;
    uint8_t received[HVT_RADIO_READ_BYTES];
    size_t next, end;
} radio;

static void add(const void *bytes, size_t size) {
    memcpy(events + events_size, bytes, size);
    events_size += size;
}

/* `size` more bytes must be added after it. */
static void begin(uint8_t action, size_t size) {
    const hvt_radio_event event = {action, (uint16_t)size};
    add(&event, sizeof event);
    if (action >= HVT_RADIO_ACTION_JOIN) {
        radio.ready_ms = UINT64_MAX;
    }
}

static bool is_waiting(void) {
    return hvt_virtual_clock_now_ms() < radio.ready_ms;
}

bool hvt_virtual_radio_is_on(void) {
    return radio.on;
}

bool hvt_virtual_radio_needs_host(void) {
    return events_size > 0;
}

size_t hvt_virtual_radio_collect(uint8_t *bytes) {
    const size_t size = events_size;
    memcpy(bytes, events, size);
    events_size = 0;
    return size;
}

void hvt_virtual_radio_answer(const uint8_t *bytes, size_t size) {
    memcpy(&radio.answer, bytes, sizeof radio.answer);
    radio.ready_ms = hvt_virtual_clock_now_ms() + radio.answer.delay_ms;
    radio.next = 0;
    radio.end = size - sizeof radio.answer;
    memcpy(radio.received, bytes + sizeof radio.answer, radio.end);
}

void hvt_virtual_radio_reset(void) {
    hvt_board_radio_off();
}

void hvt_board_radio_off(void) {
    if (radio.on) {
        begin(HVT_RADIO_ACTION_OFF, 0);
    }
    memset(&radio, 0, sizeof radio);
}

int hvt_board_radio_write(const uint8_t *bytes, size_t size) {
    if (events_size + size > sizeof events / 2) {
        return 0;
    }
    begin(HVT_RADIO_ACTION_WRITE, size);
    add(bytes, size);
    return (int)size;
}

int hvt_board_radio_read(uint8_t *bytes, size_t capacity) {
    if (is_waiting()) {
        return 0;
    }
    if (radio.answer.outcome == HVT_UPLOAD_CUT_OFF) {
        return -1;
    }
    const size_t size = radio.end - radio.next < capacity ? radio.end - radio.next : capacity;
    memcpy(bytes, radio.received + radio.next, size);
    radio.next += size;
    if (size == 0) {
        begin(HVT_RADIO_ACTION_READ, 0);
    }
    return (int)size;
}

bool hvt_board_bluetooth_on(void) {
    begin(HVT_RADIO_ACTION_BLUETOOTH_ON, 0);
    return radio.on = true;
}

void hvt_board_wifi_join(const hvt_wifi *wifi) {
    radio.on = true;
    begin(HVT_RADIO_ACTION_JOIN, sizeof *wifi);
    add(wifi, sizeof *wifi);
}

uint8_t hvt_board_wifi_state(void) {
    return is_waiting() ? HVT_UPLOAD_UNDER_WAY : radio.answer.outcome;
}

void hvt_board_time_ask(const char *server) {
    (void)server;
    begin(HVT_RADIO_ACTION_ASK_TIME, 0);
}

uint64_t hvt_board_time_answer_ms(void) {
    return is_waiting() || radio.answer.outcome != HVT_UPLOAD_DONE
               ? 0
               : radio.answer.epoch_ms + hvt_virtual_clock_now_ms();
}

void hvt_board_socket_open(const hvt_endpoint *endpoint) {
    hvt_radio_endpoint copy = {.port = endpoint->port, .tls = endpoint->tls};
    memcpy(copy.host, endpoint->host, strlen(endpoint->host));
    begin(HVT_RADIO_ACTION_OPEN, sizeof copy + strlen(endpoint->ca_certificate));
    add(&copy, sizeof copy);
    add(endpoint->ca_certificate, strlen(endpoint->ca_certificate));
}

uint8_t hvt_board_socket_state(void) {
    if (!is_waiting() && radio.answer.outcome == HVT_UPLOAD_UNDER_WAY) {
        begin(HVT_RADIO_ACTION_STILL_OPENING, 0);
    }
    return is_waiting() ? HVT_UPLOAD_UNDER_WAY : radio.answer.outcome;
}
