/* Generated from hivetone.formats.models by hivetone.codegen.layouts. Do not edit. */
/* How a model is sent to a sensor, and how it lies in the sensor's flash. */
#ifndef HVT_MODELS_H
#define HVT_MODELS_H

#include <stdint.h>

#define HVT_MODEL_SLOTS 2
#define HVT_MODEL_SLOT_BYTES 65536

/* What a sensor makes of a model. The numbers are those of `hvt_load_status`. */
enum {
    HVT_MODEL_ANSWER_RUNNING = 0,
    HVT_MODEL_ANSWER_DAMAGED = 1,
    HVT_MODEL_ANSWER_OTHER_FORMAT = 2,
    HVT_MODEL_ANSWER_OTHER_FRONT_END = 3,
    HVT_MODEL_ANSWER_OUT_OF_RANGE = 4,
};

/* Starts a slot, with the model's binary form after it. It is written last. */
typedef struct __attribute__((packed)) {
    /* The model that the firmware had built in. Firmware with another one ignores the slot. */
    uint64_t built_in_id_bits;
    /* One more than that of the slot which was current. */
    uint32_t sequence;
    /* zlib's CRC-32 of the bytes before it. */
    uint32_t crc;
} hvt_slot_seal; /* 16 bytes, little-endian */

/* Followed by a role and a name for each class of the running model, as `ModelClass`. */
typedef struct __attribute__((packed)) {
    uint64_t id_bits;
    /* False if the running model is one that was sent. */
    uint8_t built_in;
    uint32_t front_end_id;
    /* Zero where the firmware computes no wingbeat profile. */
    uint32_t wingbeat_id;
    /* The largest model that a slot takes. Zero if the partition table has no slots. */
    uint32_t room_bytes;
} hvt_model_info; /* 21 bytes, little-endian */

typedef struct __attribute__((packed)) {
    uint8_t role;
    char name[28];
} hvt_model_class; /* 29 bytes, little-endian */

typedef struct __attribute__((packed)) {
    /* A number that the device has not just seen starts a transfer. */
    uint32_t transfer;
    uint32_t offset;
} hvt_model_position; /* 8 bytes, little-endian */

typedef struct __attribute__((packed)) {
    uint8_t answer;
} hvt_model_committed; /* 1 bytes, little-endian */

#endif
