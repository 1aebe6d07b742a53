/* Generated from hivetone.formats.uplinks by hivetone.codegen.layouts. Do not edit. */
/* What an uplink stores and reports, and its timing. Stored values grow as those of
 * `device.settings` do. */
#ifndef HVT_UPLINKS_H
#define HVT_UPLINKS_H

#include <stdint.h>

#define HVT_FIRST_UPLOAD_HOUR 8
#define HVT_UPLOAD_EVERY_HOURS 6
/* In local time. None is at night, when a message would wake somebody. */
#define HVT_UPLOADS_A_DAY 3
#define HVT_UPLOAD_LIMIT_MS 30000
#define HVT_FIRST_RETRY_S 1800
#define HVT_LONGEST_RETRY_S 43200
/* Outlasts the night's gap together with an upload that Home Assistant missed. */
#define HVT_EXPIRE_AFTER_S 86400
#define HVT_ADVERTS_EVERY_S 3600
#define HVT_ADVERTISE_MS 1500
/* A cell too weak for the radio may still do for listening. */
#define HVT_BROWN_OUT_QUIET_S 172800
#define HVT_BTHOME_HORNETS 10
/* An advert has room for one number, so these two take the place of a `State`. */
#define HVT_BTHOME_CHECK_MODEL 11
#define HVT_SSID_BYTES 33
#define HVT_WIFI_PASSWORD_BYTES 65
#define HVT_HOST_BYTES 128
#define HVT_LOGIN_BYTES 256
#define HVT_PREFIX_BYTES 64
#define HVT_CA_CERTIFICATE_PIECE_BYTES 1000
#define HVT_CA_CERTIFICATE_PIECES 5

enum {
    HVT_UPLINK_NONE = 0,
    HVT_UPLINK_MQTT = 1,
    HVT_UPLINK_BTHOME = 2,
};

enum {
    HVT_UPLINK_KEY_MQTT_OPTIONS = 3,
    HVT_UPLINK_KEY_CURSOR = 65,
    HVT_UPLINK_KEY_WIFI = 128,
    HVT_UPLINK_KEY_BROKER = 129,
    /* And the keys that follow it: the user's own certificates as PEM, in pieces. */
    HVT_UPLINK_KEY_CA_CERTIFICATE = 130,
};

/* How an attempt, or a step of one, has ended. */
enum {
    HVT_UPLOAD_NOT_TRIED = 0,
    HVT_UPLOAD_UNDER_WAY = 1,
    HVT_UPLOAD_DONE = 2,
    HVT_UPLOAD_NOT_SET_UP = 3,
    HVT_UPLOAD_LOW_BATTERY = 4,
    HVT_UPLOAD_RADIO_FAILED = 5,
    HVT_UPLOAD_NO_NETWORK = 6,
    HVT_UPLOAD_WRONG_WIFI_PASSWORD = 7,
    HVT_UPLOAD_UNKNOWN_HOST = 8,
    HVT_UPLOAD_NO_BROKER = 9,
    HVT_UPLOAD_BAD_CERTIFICATE = 10,
    HVT_UPLOAD_TLS_FAILED = 11,
    HVT_UPLOAD_WRONG_LOGIN = 12,
    HVT_UPLOAD_BROKER_REFUSED = 13,
    HVT_UPLOAD_CUT_OFF = 14,
    HVT_UPLOAD_RESTARTED = 15,
    HVT_UPLOAD_FLASH_UNREADABLE = 16,
    /* The broker answered a message with a refusal. */
    HVT_UPLOAD_NOT_ALLOWED = 17,
};

typedef struct __attribute__((packed)) {
    char ssid[33];
    char password[65];
} hvt_wifi; /* 98 bytes, little-endian */

/* One value that nobody reads back, so no part can change without the password being given. */
typedef struct __attribute__((packed)) {
    char host[128];
    uint16_t port;
    uint8_t tls;
    /* Zero to trust the public authorities. */
    uint16_t ca_certificate_bytes;
    uint32_t ca_certificate_crc;
    char user[256];
    char password[256];
} hvt_broker; /* 649 bytes, little-endian */

typedef struct __attribute__((packed)) {
    char discovery_prefix[64];
    /* Empty for none. */
    char time_server[128];
} hvt_mqtt_options; /* 192 bytes, little-endian */

typedef struct __attribute__((packed)) {
    /* The sequence number of the first record that no broker has acknowledged. */
    uint32_t delivered;
    /* That of the first record that is not in `totals`. */
    uint32_t counted;
    /* Seconds of each class, also from records that the log no longer holds. */
    uint32_t totals[3];
    uint8_t outcome;
    uint32_t tried_s;
    /* Both in Unix time, or zero. */
    uint32_t succeeded_s;
    /* Found set after a reset, it says that the radio may have been the cause. */
    uint8_t trying;
    /* The last broker spoke only MQTT 3.1.1, which has no refusals. */
    uint8_t old_version;
} hvt_upload_cursor; /* 31 bytes, little-endian */

typedef struct __attribute__((packed)) {
    uint8_t uplink;
    uint8_t busy;
    /* Of the newest attempt that a host has asked for since the boot. */
    uint32_t run;
    uint8_t outcome;
    uint32_t tried_s;
    uint32_t succeeded_s;
    /* Places in the log that are not yet delivered. This and what follows is for MQTT. */
    uint32_t waiting;
    char ssid[33];
    char host[128];
    uint16_t port;
    uint8_t tls;
    uint8_t has_login;
    uint8_t old_version;
} hvt_uplink_status; /* 185 bytes, little-endian */

#endif
