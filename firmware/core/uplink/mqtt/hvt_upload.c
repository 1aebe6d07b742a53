/* One upload: join, set the clock, and publish the entities, the state and the new records. */
#include <string.h>

#include "dsp/hvt_crc.h"
#include "generated/hvt_words.h"
#include "storage/hvt_log.h"
#include "storage/hvt_store.h"
#include "uplink/hvt_sender.h"
#include "uplink/mqtt/hvt_mqtt.h"
#include "uplink/mqtt/hvt_payloads.h"

#define HOUR_S 3600u
#define DAY_S (24 * HOUR_S)
#define JOIN_LIMIT_MS 12000
#define JOIN_TRIES 3
#define TIME_LIMIT_MS 3000
#define SILENCE_LIMIT_MS 10000
/* Home Assistant misses a state that comes before it has subscribed for a new entity. */
#define INTRODUCTION_MS 3000
/* For the records that are on their way, before the attempt's limit. */
#define WIND_DOWN_MS 2000
#define GOODBYE_MS 50
/* 2026: a time server that says less has no time itself. */
#define EARLIEST_TIME_S 1767225600u
/* A fast sleep clock brings an upload early, and then its hour must not bring another. */
#define SHORTEST_WAIT_S (2 * HOUR_S)
/* More records than a day has at the shortest interval. */
#define NAMES_WITHIN 3200
#define END_TEXT(text) ((text)[sizeof(text) - 1] = 0)

typedef enum { JOIN, ASK_TIME, OPEN, ANNOUNCE, INTRODUCE, SEND_RECORDS, LEAVE } stage;

static struct {
    hvt_wifi wifi;
    hvt_broker broker;
    hvt_mqtt_options options;
    char ca_certificate[HVT_CA_CERTIFICATE_PIECES * HVT_CA_CERTIFICATE_PIECE_BYTES + 1];
    hvt_names names; /* as of the next record to send */
    hvt_latest_values latest;
} setup;

static struct {
    stage stage;
    uint32_t now_ms, stage_began_ms, progressed_ms;
    int joins;
    bool tries_old_version, skips_entities;
    int entity;              /* the next to announce */
    uint32_t before_records; /* how many messages are not records; zero until all of them are out */
    bool rejected, record_rejected; /* by the broker, whose access list may forbid a topic */
    uint32_t next_record;
    bool unreadable; /* that record is */
    /* For each message on its way, what the cursor says once it is acknowledged. */
    uint32_t delivers[HVT_MQTT_WINDOW];
    uint32_t settled;
} upload;

/* Each of these readers returns false if the flash is unreadable. An absent value stays empty. */
static bool read_value(uint16_t key, void *value, size_t capacity) {
    return hvt_store_read(key, value, capacity, NULL) != HVT_UNREADABLE;
}

static bool read_network(hvt_wifi *wifi, hvt_broker *broker) {
    memset(wifi, 0, sizeof *wifi);
    memset(broker, 0, sizeof *broker);
    const bool readable = read_value(HVT_UPLINK_KEY_WIFI, wifi, sizeof *wifi) &&
                          read_value(HVT_UPLINK_KEY_BROKER, broker, sizeof *broker);
    END_TEXT(wifi->ssid);
    END_TEXT(wifi->password);
    END_TEXT(broker->host);
    END_TEXT(broker->user);
    END_TEXT(broker->password);
    return readable;
}

static bool read_ca_certificate(void) {
    memset(setup.ca_certificate, 0, sizeof setup.ca_certificate);
    for (size_t i = 0, at = 0;
         i < HVT_CA_CERTIFICATE_PIECES && at < setup.broker.ca_certificate_bytes;
         i++, at += HVT_CA_CERTIFICATE_PIECE_BYTES) {
        if (!read_value((uint16_t)(HVT_UPLINK_KEY_CA_CERTIFICATE + i), setup.ca_certificate + at,
                        HVT_CA_CERTIFICATE_PIECE_BYTES)) {
            return false;
        }
    }
    return true;
}

static uint32_t first_undelivered(const hvt_uplink_context *context) {
    const uint32_t delivered = context->state->cursor.delivered;
    return delivered > context->log->start ? delivered : context->log->start;
}

static void update_values(hvt_values *values, const hvt_values *later) {
    for (int place = 0; place < HVT_MOST_VALUES; place++) {
        if (later->thousandths[place] != HVT_NO_VALUE) {
            values->thousandths[place] = later->thousandths[place];
        }
    }
}

/* The names of classes and values are records too, and the log repeats them every day. This
 * finds those that hold at `end`, and unless `latest` is NULL, the values of the last day. */
static bool read_names(const hvt_uplink_context *context, uint32_t end, hvt_latest_values *latest) {
    const uint32_t start = context->log->start;
    hvt_values values;
    for (int place = 0; place < HVT_MOST_VALUES; place++) {
        values.thousandths[place] = HVT_NO_VALUE;
    }
    hvt_log_reader reader = {.log = context->log};
    memset(&setup.names, 0, sizeof setup.names);
    for (uint32_t at = end - start > NAMES_WITHIN ? end - NAMES_WITHIN : start; at < end; at++) {
        hvt_record record;
        const hvt_lookup lookup = hvt_log_read_ahead(&reader, at, &record);
        if (lookup == HVT_UNREADABLE) {
            return false;
        }
        if (lookup == HVT_FOUND) {
            hvt_names_add(&setup.names, &record);
            if (record.kind == HVT_RECORD_KIND_VALUES && context->time_s - record.time_s <= DAY_S) {
                update_values(&values, HVT_RECORD_BODY(&record, const hvt_values));
            }
        }
    }
    for (int place = 0; latest != NULL && place < HVT_MOST_VALUES; place++) {
        memcpy(latest->names[place], setup.names.values[place], HVT_NAME_BYTES);
        latest->thousandths[place] = values.thousandths[place];
    }
    return true;
}

uint8_t hvt_sender_prepare(const hvt_uplink_context *context) {
    setup.options = (hvt_mqtt_options){HVT_DEFAULT_DISCOVERY_PREFIX, HVT_DEFAULT_TIME_SERVER};
    if (!read_value(HVT_UPLINK_KEY_MQTT_OPTIONS, &setup.options, sizeof setup.options) ||
        !read_network(&setup.wifi, &setup.broker) || !read_ca_certificate()) {
        return HVT_UPLOAD_FLASH_UNREADABLE;
    }
    END_TEXT(setup.options.discovery_prefix);
    END_TEXT(setup.options.time_server);
    /* Only the certificate that was stored with the broker's password may vouch for the broker. */
    const size_t size = strlen(setup.ca_certificate);
    if (!setup.wifi.ssid[0] || !setup.broker.host[0] || size != setup.broker.ca_certificate_bytes ||
        hvt_crc32(0, setup.ca_certificate, size) != setup.broker.ca_certificate_crc) {
        return HVT_UPLOAD_NOT_SET_UP;
    }
    return read_names(context, context->log->end, &setup.latest) &&
                   read_names(context, first_undelivered(context), NULL)
               ? HVT_UPLOAD_DONE
               : HVT_UPLOAD_FLASH_UNREADABLE;
}

void hvt_sender_start(const hvt_uplink_context *context) {
    memset(&upload, 0, sizeof upload);
    upload.next_record = first_undelivered(context);
    hvt_board_wifi_join(&setup.wifi);
}

static uint8_t enter(stage next) {
    upload.stage = next;
    upload.stage_began_ms = upload.progressed_ms = upload.now_ms;
    return HVT_UPLOAD_UNDER_WAY;
}

static bool has_lasted(uint32_t ms) {
    return upload.now_ms - upload.stage_began_ms >= ms;
}

static uint8_t open_socket(const hvt_uplink_context *context) {
    const hvt_endpoint endpoint = {setup.broker.host, setup.broker.port, setup.broker.tls,
                                   setup.ca_certificate, context->time_s};
    hvt_board_socket_open(&endpoint);
    return enter(OPEN);
}

static uint8_t join(const hvt_uplink_context *context) {
    const uint8_t state = hvt_board_wifi_state();
    if (state == HVT_UPLOAD_UNDER_WAY) {
        return has_lasted(JOIN_LIMIT_MS) ? HVT_UPLOAD_NO_NETWORK : state;
    }
    if (state != HVT_UPLOAD_DONE) {
        /* A try that had no time to finish would hide why this one failed. */
        if (++upload.joins == JOIN_TRIES || has_lasted(JOIN_LIMIT_MS / 2)) {
            return state;
        }
        hvt_board_wifi_join(&setup.wifi);
        return HVT_UPLOAD_UNDER_WAY;
    }
    if (!setup.options.time_server[0]) {
        return open_socket(context);
    }
    hvt_board_time_ask(setup.options.time_server);
    return enter(ASK_TIME);
}

/* A network without the internet still has its broker. */
static uint8_t ask_time(hvt_uplink_context *context) {
    const uint64_t time_ms = hvt_board_time_answer_ms();
    if (time_ms == 0 && !has_lasted(TIME_LIMIT_MS)) {
        return HVT_UPLOAD_UNDER_WAY;
    }
    if (time_ms / 1000 >= EARLIEST_TIME_S && time_ms / 1000 <= UINT32_MAX) {
        context->server_time_ms = time_ms;
        context->time_s = (uint32_t)(time_ms / 1000);
    }
    return open_socket(context);
}

static uint8_t log_in(void) {
    const uint8_t state = hvt_board_socket_state();
    if (state != HVT_UPLOAD_DONE) {
        return state;
    }
    uint8_t client[24] = {0};
    hvt_text text = {.bytes = client, .capacity = sizeof client - 1};
    hvt_text_add(&text, "hivetone");
    hvt_payloads_add_sensor_id(&text);
    hvt_mqtt_connect((const char *)client, setup.broker.user, setup.broker.password,
                     !upload.tries_old_version);
    return enter(ANNOUNCE);
}

static void note_published(void) {
    upload.delivers[(hvt_mqtt_published() - 1) % HVT_MQTT_WINDOW] = upload.next_record;
}

static void settle(const hvt_uplink_context *context) {
    for (; upload.settled < hvt_mqtt_acknowledged(); upload.settled++) {
        if (hvt_mqtt_was_rejected(upload.settled)) {
            upload.rejected = true;
            upload.record_rejected |=
                upload.before_records > 0 && upload.settled >= upload.before_records;
        }
        if (!upload.record_rejected) {
            context->state->cursor.delivered = upload.delivers[upload.settled % HVT_MQTT_WINDOW];
        }
        upload.progressed_ms = upload.now_ms;
    }
}

static bool all_settled(void) {
    return upload.settled == hvt_mqtt_published();
}

/* Every time, since a broker may have lost what it retained. */
static uint8_t announce(const hvt_uplink_context *context) {
    const int entities = hvt_payloads_entity_count();
    for (; upload.entity < entities && hvt_mqtt_can_publish(); upload.entity++) {
        if (hvt_payloads_publish_entity(context, &setup.latest, setup.options.discovery_prefix,
                                        upload.entity)) {
            note_published();
        }
    }
    return upload.entity == entities ? enter(INTRODUCE) : HVT_UPLOAD_UNDER_WAY;
}

static uint8_t introduce(const hvt_uplink_context *context) {
    if (!hvt_mqtt_can_publish() || !(context->state->introduced || has_lasted(INTRODUCTION_MS))) {
        return HVT_UPLOAD_UNDER_WAY;
    }
    hvt_payloads_publish_state(context, &setup.latest);
    note_published();
    upload.before_records = hvt_mqtt_published();
    return enter(SEND_RECORDS);
}

/* What there is no time for waits for the next upload. */
static uint8_t send_records(const hvt_uplink_context *context) {
    const bool has_time = upload.now_ms < HVT_UPLOAD_LIMIT_MS - WIND_DOWN_MS;
    bool more;
    while ((more = has_time && !upload.unreadable && !upload.record_rejected &&
                   upload.next_record < context->log->end) &&
           hvt_mqtt_can_publish()) {
        hvt_record record;
        const hvt_lookup lookup = hvt_log_read(context->log, upload.next_record, &record);
        upload.unreadable = lookup == HVT_UNREADABLE;
        upload.next_record += !upload.unreadable;
        if (lookup == HVT_FOUND) {
            hvt_names_add(&setup.names, &record);
            hvt_payloads_publish_record(context, &record, &setup.names);
            note_published();
        }
    }
    if (more || !all_settled()) {
        return HVT_UPLOAD_UNDER_WAY;
    }
    if (!upload.record_rejected) {
        context->state->cursor.delivered = upload.next_record;
    }
    context->state->cursor.old_version = !hvt_mqtt_is_version_5();
    hvt_mqtt_disconnect();
    return enter(LEAVE);
}

static uint8_t unanswered(void) {
    return upload.entity > 0 ? HVT_UPLOAD_CUT_OFF : HVT_UPLOAD_NO_BROKER;
}

static uint8_t reconnect(const hvt_uplink_context *context) {
    upload.entity = upload.skips_entities ? hvt_payloads_entity_count() : 0;
    upload.settled = upload.before_records = 0;
    upload.next_record = first_undelivered(context);
    return read_names(context, upload.next_record, NULL) ? open_socket(context)
                                                         : HVT_UPLOAD_FLASH_UNREADABLE;
}

static uint8_t converse(const hvt_uplink_context *context) {
    const uint8_t state = hvt_mqtt_pump();
    settle(context);
    if (upload.now_ms - upload.progressed_ms >= SILENCE_LIMIT_MS) {
        return unanswered();
    }
    if (hvt_mqtt_should_try_old_version()) {
        upload.tries_old_version = true;
        return reconnect(context);
    }
    /* Some brokers hang up after a refusal. One that only forbids the entities may take the rest.
     */
    if (state == HVT_UPLOAD_CUT_OFF && upload.rejected) {
        if (upload.skips_entities || upload.record_rejected) {
            return HVT_UPLOAD_NOT_ALLOWED;
        }
        upload.skips_entities = true;
        return reconnect(context);
    }
    if (state != HVT_UPLOAD_DONE) {
        return state;
    }
    return upload.stage == ANNOUNCE    ? announce(context)
           : upload.stage == INTRODUCE ? introduce(context)
                                       : send_records(context);
}

static uint8_t outcome_when_sent(void) {
    return upload.rejected     ? HVT_UPLOAD_NOT_ALLOWED
           : upload.unreadable ? HVT_UPLOAD_FLASH_UNREADABLE
                               : HVT_UPLOAD_DONE;
}

/* A slow broker that has taken the state and some records has not failed. */
static uint8_t outcome_when_late(void) {
    return upload.before_records > 0 && upload.settled > upload.before_records ? outcome_when_sent()
                                                                               : unanswered();
}

uint8_t hvt_sender_step(hvt_uplink_context *context, uint32_t elapsed_ms) {
    upload.now_ms = elapsed_ms;
    const bool is_late = elapsed_ms >= HVT_UPLOAD_LIMIT_MS;
    switch (upload.stage) {
    case JOIN:
        return join(context);
    case ASK_TIME:
        return ask_time(context);
    case OPEN:
        return is_late ? HVT_UPLOAD_NO_BROKER : log_in();
    case LEAVE:
        hvt_mqtt_pump();
        return is_late || has_lasted(GOODBYE_MS) ? outcome_when_sent() : HVT_UPLOAD_UNDER_WAY;
    default:
        return is_late ? outcome_when_late() : converse(context);
    }
}

uint32_t hvt_sender_wait_s(const hvt_uplink_context *context, uint8_t failures) {
    if (failures > 0) {
        uint32_t wait_s = HVT_FIRST_RETRY_S;
        while (--failures > 0 && wait_s < HVT_LONGEST_RETRY_S) {
            wait_s *= 2;
        }
        return wait_s < HVT_LONGEST_RETRY_S ? wait_s : HVT_LONGEST_RETRY_S;
    }
    const uint32_t step_s = HVT_UPLOAD_EVERY_HOURS * HOUR_S;
    /* Since the day's first upload. The days added keep the sum above zero. */
    const uint32_t position_s =
        (context->time_s % DAY_S + 32 * DAY_S + SHORTEST_WAIT_S +
         (uint32_t)(context->settings->utc_offset_min * 60) - HVT_FIRST_UPLOAD_HOUR * HOUR_S) %
        DAY_S;
    const uint32_t next = position_s / step_s + 1;
    return SHORTEST_WAIT_S + (next < HVT_UPLOADS_A_DAY ? next * step_s : DAY_S) - position_s;
}

bool hvt_sender_describe(const hvt_uplink_context *context, hvt_uplink_status *status) {
    hvt_wifi wifi;
    hvt_broker broker;
    if (!read_network(&wifi, &broker)) {
        return false;
    }
    status->uplink = HVT_UPLINK_MQTT;
    status->waiting = context->log->end - first_undelivered(context);
    memcpy(status->ssid, wifi.ssid, sizeof status->ssid);
    memcpy(status->host, broker.host, sizeof status->host);
    status->port = broker.port;
    status->tls = broker.tls;
    status->has_login = broker.user[0] != 0;
    return true;
}
