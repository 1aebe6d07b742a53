/* BTHome v2 adverts, through the Bluetooth controller's HCI commands. */
#include <string.h>

#include "model/hvt_classifier.h"
#include "uplink/hvt_sender.h"

#define DATA_BYTES 31
/* A board's very first start also formats NVS and calibrates the radio. */
#define CONTROLLER_LIMIT_MS 3000
/* 100 ms, the least that Bluetooth 4 allows an advert that takes no connection. */
#define INTERVAL_625_US 160

enum { AD_FLAGS = 0x01, AD_NAME = 0x09, AD_SERVICE_DATA = 0x16 };
enum { DISCOVERABLE_LOW_ENERGY = 0x06, SCANNABLE = 0x02, ALL_CHANNELS = 0x07 };
/* The flag of a sender without a rhythm keeps it available in Home Assistant while it sleeps. */
enum { BTHOME_UUID = 0xFCD2, VERSION_2_SLEEPY = 0x44 };
enum { COUNT_8 = 0x09, VOLTAGE = 0x0C, BOOLEAN = 0x0F, COUNT_32 = 0x3E, TIMESTAMP = 0x50 };
enum { HCI_COMMAND = 0x01, HCI_EVENT = 0x04, COMMAND_COMPLETE = 0x0E };

typedef enum { RESET, SET_PARAMETERS, SET_ADVERT, SET_NAME, ENABLE, COMMAND_COUNT } command;
static const uint16_t opcodes[COMMAND_COUNT] = {0x0C03, 0x2006, 0x2008, 0x2009, 0x200A};

static struct {
    bool is_on;
    command next;
    bool sent;
    uint32_t enabled_ms;
    uint8_t event[3 + UINT8_MAX];
    size_t event_size;
} controller;

static uint8_t *put(uint8_t *at, uint8_t id, uint32_t value, int size) {
    *at++ = id;
    for (int i = 0; i < size; i++) {
        *at++ = (uint8_t)(value >> 8 * i);
    }
    return at;
}

static uint8_t state_number(const hvt_verdict *verdict) {
    return verdict->notices & HVT_NOTICE_MODEL      ? HVT_BTHOME_CHECK_MODEL
           : verdict->notices == HVT_NOTICE_HORNETS ? HVT_BTHOME_HORNETS
                                                    : verdict->state;
}

/* Ids must rise. The counts are told apart by their order, which can therefore never change. */
static size_t write_advert(const hvt_uplink_context *context, uint8_t *data) {
    const uint16_t battery_mv = hvt_board_battery_mv();
    data[0] = 2;
    uint8_t *const service = put(data + 1, AD_FLAGS, DISCOVERABLE_LOW_ENERGY, 1);
    uint8_t *at = put(service + 1, AD_SERVICE_DATA, BTHOME_UUID, 2);
    *at++ = VERSION_2_SLEEPY;
    at = put(at, COUNT_8, state_number(&context->index->verdict), 1);
    if (battery_mv >= HVT_NO_BATTERY_MV) {
        at = put(at, VOLTAGE, battery_mv, 2);
    }
    at = put(at, BOOLEAN, context->index->verdict.alert, 1);
    at = put(at, COUNT_32, context->state->cursor.totals[HVT_WORKER], 4);
    at = put(at, COUNT_32, context->state->cursor.totals[HVT_DRONE], 4);
    at = put(at, TIMESTAMP, context->time_s, 4);
    *service = (uint8_t)(at - service - 1);
    return (size_t)(at - data);
}

/* Never the hive's name: anybody who walks past can read an advert. */
static size_t write_name(uint8_t *data) {
    static const char name[] = "hivetone";
    data[0] = sizeof name;
    data[1] = AD_NAME;
    memcpy(data + 2, name, sizeof name - 1);
    return sizeof name + 1;
}

/* `parameters` starts as zeros. */
static size_t write_parameters(const hvt_uplink_context *context, command which,
                               uint8_t *parameters) {
    switch (which) {
    case SET_PARAMETERS:
        parameters[0] = parameters[2] = INTERVAL_625_US;
        parameters[4] = SCANNABLE;
        parameters[13] = ALL_CHANNELS;
        return 15;
    case SET_ADVERT:
    case SET_NAME:
        parameters[0] = (uint8_t)(which == SET_NAME ? write_name(parameters + 1)
                                                    : write_advert(context, parameters + 1));
        return 1 + DATA_BYTES;
    case ENABLE:
        parameters[0] = true;
        return 1;
    default:
        return 0;
    }
}

static bool send_command(const hvt_uplink_context *context) {
    uint8_t packet[4 + 1 + DATA_BYTES] = {0};
    put(packet, HCI_COMMAND, opcodes[controller.next], 2);
    packet[3] = (uint8_t)write_parameters(context, controller.next, packet + 4);
    const int taken = hvt_board_radio_write(packet, 4u + packet[3]);
    controller.sent = taken > 0;
    return taken >= 0;
}

/* An event is its type, code and length, and then that many bytes. False if the command failed. */
static bool take_event(void) {
    const uint8_t *const event = controller.event;
    size_t missing;
    while ((missing = (controller.event_size < 3 ? 3 : 3u + event[2]) - controller.event_size)) {
        const int size = hvt_board_radio_read(controller.event + controller.event_size, missing);
        if (size <= 0) {
            return size == 0;
        }
        controller.event_size += (size_t)size;
    }
    controller.event_size = 0;
    if (event[0] != HCI_EVENT || event[1] != COMMAND_COMPLETE || event[2] < 4 ||
        (event[4] | event[5] << 8) != opcodes[controller.next]) {
        return true;
    }
    controller.next++;
    controller.sent = false;
    return event[6] == 0;
}

uint8_t hvt_sender_prepare(const hvt_uplink_context *context) {
    (void)context;
    return HVT_UPLOAD_DONE;
}

void hvt_sender_start(const hvt_uplink_context *context) {
    (void)context;
    memset(&controller, 0, sizeof controller);
    controller.is_on = hvt_board_bluetooth_on();
}

uint8_t hvt_sender_step(hvt_uplink_context *context, uint32_t elapsed_ms) {
    if (controller.next == COMMAND_COUNT) {
        return elapsed_ms - controller.enabled_ms < HVT_ADVERTISE_MS ? HVT_UPLOAD_UNDER_WAY
                                                                     : HVT_UPLOAD_DONE;
    }
    controller.enabled_ms = elapsed_ms;
    const bool is_well = controller.is_on && elapsed_ms < CONTROLLER_LIMIT_MS &&
                         (controller.sent ? take_event() : send_command(context));
    return is_well ? HVT_UPLOAD_UNDER_WAY : HVT_UPLOAD_RADIO_FAILED;
}

/* The advert goes with whichever wake is nearest to the hour. */
uint32_t hvt_sender_wait_s(const hvt_uplink_context *context, uint8_t failures) {
    (void)context;
    return failures > 1 ? HVT_LONGEST_RETRY_S : HVT_ADVERTS_EVERY_S - HVT_LONGEST_SLEEP_S / 2;
}

bool hvt_sender_describe(const hvt_uplink_context *context, hvt_uplink_status *status) {
    (void)context;
    status->uplink = HVT_UPLINK_BTHOME;
    return true;
}
