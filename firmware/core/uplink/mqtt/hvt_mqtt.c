#include "uplink/mqtt/hvt_mqtt.h"

#include <string.h>

#include "uplink/hvt_radio.h"

/* Room before a packet's body, for its type and a length of two bytes. */
#define HEADER_BYTES 3
#define BODY_BYTES 1400
#define KEEP_ALIVE_S (2 * HVT_UPLOAD_LIMIT_MS / 1000)

enum { CONNECT = 0x10, CONNACK = 0x20, PUBLISH_QOS_1 = 0x32, PUBACK = 0x40, DISCONNECT = 0xE0 };
enum { PROTOCOL_LEVEL = 4, CLEAN_SESSION = 0x02, HAS_PASSWORD = 0x40, HAS_USER = 0x80 };
enum { ACCEPTED = 0, BAD_LOGIN = 4, NOT_AUTHORISED = 5 };

static struct {
    uint8_t state;
    uint32_t published, acknowledged;
    bool is_answered[HVT_MQTT_WINDOW]; /* of the messages from `acknowledged` on */
    uint8_t packet[HEADER_BYTES + BODY_BYTES];
    hvt_text body;
    size_t unsent, end; /* places in `packet` */
    uint8_t answer[4];  /* both that a publisher gets are of this size */
    size_t answer_size;
} session;

static hvt_text *begin_body(void) {
    session.body = (hvt_text){.bytes = session.packet + HEADER_BYTES, .capacity = BODY_BYTES};
    return &session.body;
}

static void add_pair(size_t value) {
    hvt_text_byte(&session.body, (uint8_t)(value >> 8));
    hvt_text_byte(&session.body, (uint8_t)value);
}

static void add_string(const char *string) {
    add_pair(strlen(string));
    hvt_text_add(&session.body, string);
}

static void queue(uint8_t type) {
    const size_t size = session.body.size;
    session.unsent = HEADER_BYTES;
    if (size >= 128) {
        session.packet[--session.unsent] = (uint8_t)(size / 128);
    }
    session.packet[--session.unsent] = (uint8_t)(size >= 128 ? size % 128 + 128 : size);
    session.packet[--session.unsent] = type;
    session.end = HEADER_BYTES + size;
    if (session.body.overflowed) {
        session.state = HVT_UPLOAD_CUT_OFF;
    }
}

static uint16_t id_of(uint32_t message) {
    return (uint16_t)(message % UINT16_MAX + 1);
}

void hvt_mqtt_connect(const char *client, const char *user, const char *password) {
    memset(&session, 0, sizeof session);
    session.state = HVT_UPLOAD_UNDER_WAY;
    const bool has_user = *user, has_password = has_user && *password;
    hvt_text *const body = begin_body();
    add_string("MQTT");
    hvt_text_byte(body, PROTOCOL_LEVEL);
    hvt_text_byte(body,
                  CLEAN_SESSION | (has_user ? HAS_USER : 0) | (has_password ? HAS_PASSWORD : 0));
    add_pair(KEEP_ALIVE_S);
    add_string(client);
    if (has_user) {
        add_string(user);
    }
    if (has_password) {
        add_string(password);
    }
    queue(CONNECT);
}

static bool is_alive(void) {
    return session.state == HVT_UPLOAD_UNDER_WAY || session.state == HVT_UPLOAD_DONE;
}

static void fail(void) {
    session.state =
        session.state == HVT_UPLOAD_DONE ? HVT_UPLOAD_CUT_OFF : HVT_UPLOAD_BROKER_REFUSED;
}

/* MQTT does not bind a broker to acknowledge in order. False if no such message is on its way. */
static bool take_acknowledgement(uint16_t id) {
    uint32_t message = session.acknowledged;
    while (message < session.published && id_of(message) != id) {
        message++;
    }
    if (message == session.published) {
        return false;
    }
    bool *const is_answered = &session.is_answered[message % HVT_MQTT_WINDOW];
    if (*is_answered) {
        return false;
    }
    *is_answered = true;
    while (session.is_answered[session.acknowledged % HVT_MQTT_WINDOW]) {
        session.is_answered[session.acknowledged++ % HVT_MQTT_WINDOW] = false;
    }
    return true;
}

static void take_answer(const uint8_t answer[4]) {
    const bool is_connected = session.state == HVT_UPLOAD_DONE;
    if (answer[0] != (is_connected ? PUBACK : CONNACK) || answer[1] != 2) {
        fail();
    } else if (!is_connected) {
        const bool is_login = answer[3] == BAD_LOGIN || answer[3] == NOT_AUTHORISED;
        session.state = answer[3] == ACCEPTED ? HVT_UPLOAD_DONE
                        : is_login            ? HVT_UPLOAD_WRONG_LOGIN
                                              : HVT_UPLOAD_BROKER_REFUSED;
    } else if (!take_acknowledgement((uint16_t)(answer[2] << 8 | answer[3]))) {
        fail();
    }
}

static void send_some(void) {
    if (is_alive() && session.unsent < session.end) {
        const int taken =
            hvt_board_radio_write(session.packet + session.unsent, session.end - session.unsent);
        if (taken < 0) {
            fail();
        } else {
            session.unsent += (size_t)taken;
        }
    }
}

uint8_t hvt_mqtt_pump(void) {
    while (is_alive()) {
        const int size = hvt_board_radio_read(session.answer + session.answer_size,
                                              sizeof session.answer - session.answer_size);
        if (size == 0) {
            break;
        }
        if (size < 0) {
            fail();
        } else if ((session.answer_size += (size_t)size) == sizeof session.answer) {
            session.answer_size = 0;
            take_answer(session.answer);
        }
    }
    send_some();
    return session.state;
}

bool hvt_mqtt_can_publish(void) {
    return session.state == HVT_UPLOAD_DONE && session.unsent == session.end &&
           session.published - session.acknowledged < HVT_MQTT_WINDOW;
}

hvt_text *hvt_mqtt_begin_topic(void) {
    begin_body();
    add_pair(0);
    return &session.body;
}

void hvt_mqtt_begin_payload(void) {
    const size_t topic_size = session.body.size - 2;
    session.body.bytes[0] = (uint8_t)(topic_size >> 8);
    session.body.bytes[1] = (uint8_t)topic_size;
    add_pair(id_of(session.published));
}

void hvt_mqtt_publish(bool retain) {
    session.published++;
    queue((uint8_t)(PUBLISH_QOS_1 | retain));
    send_some();
}

uint32_t hvt_mqtt_published(void) {
    return session.published;
}

uint32_t hvt_mqtt_acknowledged(void) {
    return session.acknowledged;
}

void hvt_mqtt_disconnect(void) {
    begin_body();
    queue(DISCONNECT);
    send_some();
}
