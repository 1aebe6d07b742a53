#include "uplink/mqtt/hvt_mqtt.h"

#include <string.h>

#include "uplink/hvt_radio.h"

/* Room before a packet's body, for its type and a length of two bytes. */
#define HEADER_BYTES 3
#define BODY_BYTES 1400
#define KEEP_ALIVE_S (2 * HVT_UPLOAD_LIMIT_MS / 1000)

enum { CONNECT = 0x10, CONNACK = 0x20, PUBLISH_QOS_1 = 0x32, PUBACK = 0x40, DISCONNECT = 0xE0 };
enum { CLEAN_SESSION = 0x02, HAS_PASSWORD = 0x40, HAS_USER = 0x80 };
enum { LEVEL_3_1_1 = 4, LEVEL_5 = 5, RECEIVE_MAXIMUM = 0x21 };
/* The codes in a broker's answers. Those from FIRST_FAILURE on came with MQTT 5. */
enum {
    ACCEPTED = 0,
    OLD_BAD_VERSION = 1,
    OLD_BAD_LOGIN = 4,
    OLD_NOT_AUTHORISED = 5,
    FIRST_FAILURE = 0x80,
    BAD_VERSION = 0x84,
    BAD_LOGIN = 0x86,
    NOT_AUTHORISED = 0x87,
};

/* A packet from the broker, as far as it has come. Of a long one only the start is kept. */
typedef struct {
    uint8_t type;
    uint8_t length_bytes;
    bool has_length;
    uint32_t length, received;
    uint8_t body[96];
} answer;

static struct {
    uint8_t state;
    bool is_version_5, should_try_old_version;
    uint32_t window;
    uint32_t published, acknowledged;
    bool is_answered[HVT_MQTT_WINDOW]; /* of the messages from `acknowledged` on */
    bool is_rejected[HVT_MQTT_WINDOW];
    uint8_t packet[HEADER_BYTES + BODY_BYTES];
    hvt_text body;
    size_t unsent, end; /* places in `packet` */
    answer answer;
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

static void add_no_properties(void) {
    if (session.is_version_5) {
        hvt_text_byte(&session.body, 0);
    }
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

void hvt_mqtt_connect(const char *client, const char *user, const char *password, bool version_5) {
    memset(&session, 0, sizeof session);
    session.is_version_5 = version_5;
    session.window = HVT_MQTT_WINDOW;
    session.state = HVT_UPLOAD_UNDER_WAY;
    const bool has_user = *user, has_password = has_user && *password;
    hvt_text *const body = begin_body();
    add_string("MQTT");
    hvt_text_byte(body, version_5 ? LEVEL_5 : LEVEL_3_1_1);
    hvt_text_byte(body,
                  CLEAN_SESSION | (has_user ? HAS_USER : 0) | (has_password ? HAS_PASSWORD : 0));
    add_pair(KEEP_ALIVE_S);
    add_no_properties();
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
    /* Some old brokers hang up on a version that they do not know. */
    session.should_try_old_version = session.is_version_5 && session.state != HVT_UPLOAD_DONE;
    session.state =
        session.state == HVT_UPLOAD_DONE ? HVT_UPLOAD_CUT_OFF : HVT_UPLOAD_BROKER_REFUSED;
}

/* MQTT does not bind a broker to acknowledge in order. False if no such message is on its way. */
static bool take_acknowledgement(uint16_t id, bool is_rejected) {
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
    session.is_rejected[message % HVT_MQTT_WINDOW] = is_rejected;
    while (session.is_answered[session.acknowledged % HVT_MQTT_WINDOW]) {
        session.is_answered[session.acknowledged++ % HVT_MQTT_WINDOW] = false;
    }
    return true;
}

static uint32_t pair_at(const uint8_t *bytes) {
    return (uint32_t)bytes[0] << 8 | bytes[1];
}

/* The size of the value of a property that a CONNACK may have. `value` has at least two bytes. */
static uint32_t property_size(uint8_t property, const uint8_t *value) {
    switch (property) {
    case 0x24: /* these five say what the broker can do */
    case 0x25:
    case 0x28:
    case 0x29:
    case 0x2A:
        return 1;
    case 0x13: /* keep-alive */
    case 0x22: /* topic aliases */
        return 2;
    case 0x11: /* session expiry */
    case 0x27: /* largest packet */
        return 4;
    case 0x26: /* a pair of texts, which brokers put last */
        return sizeof session.answer.body;
    default:
        return 2 + pair_at(value);
    }
}

/* A broker may take fewer unanswered messages than HVT_MQTT_WINDOW, and hangs up on more. */
static void take_properties(const answer *it) {
    const uint32_t end = it->length < sizeof it->body ? it->length : sizeof it->body;
    for (uint32_t at = it->body[2] < 128 ? 3 : 4; at + 3 <= end;) {
        const uint8_t property = it->body[at++];
        if (property == RECEIVE_MAXIMUM) {
            const uint32_t most = pair_at(it->body + at);
            session.window = most > 0 && most < HVT_MQTT_WINDOW ? most : HVT_MQTT_WINDOW;
            return;
        }
        at += property_size(property, it->body + at);
    }
}

static void take_connack(const answer *it) {
    switch (it->body[1]) {
    case ACCEPTED:
        session.state = HVT_UPLOAD_DONE;
        /* Under MQTT 5 a length of properties follows. */
        session.is_version_5 &= it->length > 2;
        take_properties(it);
        break;
    case OLD_BAD_VERSION:
    case BAD_VERSION:
        fail();
        break;
    case OLD_BAD_LOGIN:
    case OLD_NOT_AUTHORISED:
    case BAD_LOGIN:
    case NOT_AUTHORISED:
        session.state = HVT_UPLOAD_WRONG_LOGIN;
        break;
    default:
        session.state = HVT_UPLOAD_BROKER_REFUSED;
    }
}

static void take_answer(const answer *it) {
    if (it->type == CONNACK && it->length >= 2) {
        take_connack(it);
    } else if (it->type == DISCONNECT && it->body[0] == NOT_AUTHORISED) {
        session.state = HVT_UPLOAD_NOT_ALLOWED;
    } else if (it->type != PUBACK || it->length < 2 ||
               !take_acknowledgement((uint16_t)pair_at(it->body), it->body[2] >= FIRST_FAILURE)) {
        fail();
    }
}

/* A packet is its type, its length in up to four bytes of seven bits, and its body. */
static void take_byte(answer *it, uint8_t byte) {
    if (it->type == 0) {
        it->type = byte;
        if (session.state == HVT_UPLOAD_DONE ? byte != PUBACK && byte != DISCONNECT
                                             : byte != CONNACK) {
            fail();
        }
    } else if (!it->has_length) {
        it->length |= (uint32_t)(byte & 127) << 7 * it->length_bytes;
        it->has_length = ++it->length_bytes == 4 || byte < 128;
    } else if (it->received++ < sizeof it->body) {
        it->body[it->received - 1] = byte;
    }
    if (it->has_length && it->received == it->length) {
        take_answer(it);
        memset(it, 0, sizeof *it);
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
    uint8_t bytes[64];
    const int size = is_alive() ? hvt_board_radio_read(bytes, sizeof bytes) : 0;
    if (size < 0) {
        fail();
    }
    for (int i = 0; i < size && is_alive(); i++) {
        take_byte(&session.answer, bytes[i]);
    }
    send_some();
    return session.state;
}

bool hvt_mqtt_can_publish(void) {
    return session.state == HVT_UPLOAD_DONE && session.unsent == session.end &&
           session.published - session.acknowledged < session.window;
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
    add_no_properties();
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

bool hvt_mqtt_was_rejected(uint32_t message) {
    return session.is_rejected[message % HVT_MQTT_WINDOW];
}

bool hvt_mqtt_is_version_5(void) {
    return session.is_version_5;
}

bool hvt_mqtt_should_try_old_version(void) {
    return session.should_try_old_version;
}

void hvt_mqtt_disconnect(void) {
    begin_body();
    queue(DISCONNECT);
    send_some();
}
