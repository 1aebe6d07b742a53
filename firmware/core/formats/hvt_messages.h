/* Generated from hivetone.formats.messages by hivetone.codegen.layouts. Do not edit. */
/* The serial protocol's messages. The host asks and the device answers. Every request may be
 * repeated without harm. */
#ifndef HVT_MESSAGES_H
#define HVT_MESSAGES_H

#include <stdint.h>

#define HVT_PROTOCOL_VERSION 2
#define HVT_MAX_REQUEST_BYTES 1024
/* The most that one reply carries of something longer. */
#define HVT_MAX_PIECE_BYTES 2048
#define HVT_SAMPLE_BYTES 3
#define HVT_START_BAUD 115200
#define HVT_MAX_BAUD 921600
/* After this long without a valid frame, the device goes back to `START_BAUD`. */
#define HVT_HOST_SILENCE_MS 2000
#define HVT_LONGEST_NAP_MS 60000

/* Request -> reply. */
enum {
    /* -> `Hello` */
    HVT_MESSAGE_HELLO = 1,
    /* The device goes back to `START_BAUD` and to its own work. */
    HVT_MESSAGE_GOODBYE = 2,
    /* `Baud`. The reply still comes at the old rate. */
    HVT_MESSAGE_SET_BAUD = 3,
    /* any bytes -> the same */
    HVT_MESSAGE_ECHO = 4,
    /* -> `Checksums` */
    HVT_MESSAGE_CHECKSUMS = 5,
    /* `ClipPosition` and samples -> `ClipPosition` of the first sample still needed */
    HVT_MESSAGE_CLIP_AUDIO = 6,
    /* `ClipQuery` -> a piece of: `ClipResult`, features (Q16), wingbeat (Q15), bands (Q7) */
    HVT_MESSAGE_CLIP_RESULT = 7,
    /* -> `Status`, the `Settings` in use, and the index's `Verdict` */
    HVT_MESSAGE_STATUS = 8,
    /* `Run` -> `Meter` */
    HVT_MESSAGE_METER = 9,
    /* `RecordPosition` -> the recorded bytes from there on, if any */
    HVT_MESSAGE_RECORD = 10,
    /* `Time` -> `TimeAnswer` */
    HVT_MESSAGE_SET_CLOCK = 11,
    /* `ValueKey` -> the stored bytes, if any. Refused for a secret. */
    HVT_MESSAGE_GET_VALUE = 12,
    /* `ValueKey` and the bytes to store. None remove the key. */
    HVT_MESSAGE_PUT_VALUE = 13,
    /* `LogSpan` -> those of its records that are whole */
    HVT_MESSAGE_READ_LOG = 14,
    /* A `Run` to start an attempt, or nothing -> `UplinkStatus`; nothing if there is no uplink */
    HVT_MESSAGE_UPLINK = 15,
    /* -> `ModelInfo`, and a `ModelClass` for each class */
    HVT_MESSAGE_MODEL_INFO = 24,
    /* `ModelPosition` and bytes of a model -> `ModelPosition` of the first byte still needed */
    HVT_MESSAGE_MODEL_DATA = 25,
    /* `ModelPosition` of the model's end -> `ModelCommitted` */
    HVT_MESSAGE_MODEL_COMMIT = 26,
    /* -> `Resources` */
    HVT_MESSAGE_RESOURCES = 27,
    /* `DumpSpan` -> those bytes of the core dump's partition; nothing if it lacks them */
    HVT_MESSAGE_READ_CORE_DUMP = 32,
    /* -> `FlashTest` */
    HVT_MESSAGE_TEST_FLASH = 33,
    /* A `Nap` to take once the host has left, or nothing -> `NapReport` */
    HVT_MESSAGE_NAP = 34,
};

enum {
    /* Marks a frame from the host, so that a line that echoes is not taken for a device. */
    HVT_OUTCOME_REQUEST = 0,
    HVT_OUTCOME_DONE = 1,
    HVT_OUTCOME_UNKNOWN_MESSAGE = 2,
    HVT_OUTCOME_MALFORMED = 3,
    HVT_OUTCOME_NOT_READY = 4,
    HVT_OUTCOME_NO_MEMORY = 5,
    HVT_OUTCOME_FLASH_FAILED = 6,
};

enum {
    /* The driver delivers no buffers. */
    HVT_MIC_FAULT_NO_DATA = 1,
    /* The samples do not vary. */
    HVT_MIC_FAULT_DEAD = 2,
    HVT_MIC_FAULT_CLIPPING = 4,
    HVT_MIC_FAULT_WRONG_RATE = 8,
    HVT_MIC_FAULT_OVERRUN = 16,
};

enum {
    HVT_SLOT_LEFT = 0,
    HVT_SLOT_RIGHT = 1,
    HVT_SLOT_NONE = 2,
};

/* The sample that follows each recorded second. */
enum {
    HVT_TAKE_MARK_SPOILED = 1,
    HVT_TAKE_MARK_AFTER_GAP = 2,
};

typedef struct __attribute__((packed)) {
    uint8_t message;
    uint8_t outcome;
    /* Chosen by the host, and repeated in the reply. */
    uint16_t tag;
} hvt_frame_header; /* 4 bytes, little-endian */

typedef struct __attribute__((packed)) {
    /* First in every version of the protocol. */
    uint16_t protocol;
    uint64_t model_id_bits;
    uint8_t unique_id[6];
    uint32_t sample_rate;
    /* The most that the host may have on its way, unanswered. */
    uint32_t buffer_bytes;
    uint8_t has_baud;
    char firmware[16];
    char board[32];
    char microphone[32];
} hvt_hello; /* 105 bytes, little-endian */

typedef struct __attribute__((packed)) {
    uint32_t baud;
} hvt_baud; /* 4 bytes, little-endian */

typedef struct __attribute__((packed)) {
    uint32_t stages[5];
} hvt_checksums; /* 20 bytes, little-endian */

/* A figure is zero where the board cannot measure it. */
typedef struct __attribute__((packed)) {
    char source_hash[17];
    uint32_t cycles_per_us;
    uint32_t stack_free_bytes;
    uint32_t lowest_free_heap_bytes;
} hvt_resources; /* 29 bytes, little-endian */

typedef struct __attribute__((packed)) {
    /* A number that the device has not just seen starts a clip. */
    uint32_t clip;
    uint32_t offset;
} hvt_clip_position; /* 8 bytes, little-endian */

typedef struct __attribute__((packed)) {
    uint32_t clip;
    /* In bytes. */
    uint32_t offset;
    /* The workers' pitch to decide with, or 0 for the model's own. A clip's first query counts. */
    uint32_t worker_hz_q4;
} hvt_clip_query; /* 12 bytes, little-endian */

typedef struct __attribute__((packed)) {
    uint32_t frames;
    /* Those that the classifier spent on the clip. */
    uint32_t cycles;
    /* The class's place among the model's classes. */
    uint8_t output;
    /* Its place among the log's three counts. */
    uint8_t label;
    /* Its place among the user's own classes, or -1. */
    int16_t own_index;
    uint64_t error_q32;
    int32_t scores_q16[8];
    int16_t level_db_q8;
    int16_t tilt_db_q8;
    int32_t lowest_sample;
    int32_t highest_sample;
} hvt_clip_result; /* 64 bytes, little-endian */

typedef struct __attribute__((packed)) {
    uint64_t uptime_ms;
    /* Seconds of each class since the boot. */
    uint32_t counts[3];
    uint32_t dropped_seconds;
    /* Those of the latest second. */
    uint8_t faults;
    uint8_t slot;
    uint8_t label;
    int16_t level_db_q8;
    /* These three are of the latest second that was counted while a host talked. */
    int16_t tilt_db_q8;
    uint64_t time_ms;
    uint8_t time_quality;
    int32_t slow_ppm;
    /* When the next burst begins. */
    uint32_t due_s;
    uint16_t battery_mv;
    uint8_t calibrated;
    uint32_t log_start;
    /* The sequence number that the next record gets. */
    uint32_t log_end;
    /* Logged seconds of each class since local midnight. */
    uint32_t today[3];
    /* Then what this reply says of the settings, the log and the hive is made up. */
    uint8_t flash_unreadable;
    /* When the log last noted a crash, a watchdog reset or a brown-out, or zero. */
    uint32_t failed_s;
    uint8_t failure_events;
    /* The workers' pitch, or zero until it is found. */
    uint16_t worker_hz_q4;
    /* The part of today's other seconds that each of the running model's own classes got. */
    uint32_t own_today[5];
} hvt_status; /* 99 bytes, little-endian */

typedef struct __attribute__((packed)) {
    /* Unix time. */
    uint64_t time_ms;
    /* The host's. A sensor that has no settings yet stores it. */
    int16_t utc_offset_min;
    /* A person vouches for the time, so the sensor takes it whatever its own clock says. */
    uint8_t confirmed;
} hvt_time; /* 11 bytes, little-endian */

typedef struct __attribute__((packed)) {
    /* Otherwise the sensor's own clock contradicts the time. */
    uint8_t taken;
} hvt_time_answer; /* 1 bytes, little-endian */

typedef struct __attribute__((packed)) {
    uint16_t key;
} hvt_value_key; /* 2 bytes, little-endian */

typedef struct __attribute__((packed)) {
    uint32_t first;
    uint16_t count;
} hvt_log_span; /* 6 bytes, little-endian */

typedef struct __attribute__((packed)) {
    /* A number that the device has not just seen starts a run. */
    uint32_t run;
} hvt_run; /* 4 bytes, little-endian */

/* Totals since the run began, of the live slot, after the microphone's start-up. */
typedef struct __attribute__((packed)) {
    uint8_t slot;
    uint8_t faults;
    uint32_t frames;
    /* From the first buffer's arrival to the latest one's. */
    uint32_t span_ms;
    uint32_t span_frames;
    uint32_t overruns;
    uint32_t clipped;
    int64_t sum;
    /* The sum of each buffer's variance. */
    uint64_t power;
    uint32_t buffers;
} hvt_meter; /* 42 bytes, little-endian */

typedef struct __attribute__((packed)) {
    uint32_t run;
    /* Bytes that the host has received, which the device may now overwrite. */
    uint32_t offset;
} hvt_record_position; /* 8 bytes, little-endian */

typedef struct __attribute__((packed)) {
    uint32_t offset;
    uint16_t count;
} hvt_dump_span; /* 6 bytes, little-endian */

typedef struct __attribute__((packed)) {
    uint8_t has_every_partition;
    /* A spare sector was erased and written, and read back right each time. */
    uint8_t keeps_data;
} hvt_flash_test; /* 2 bytes, little-endian */

/* A short deep sleep, to test sleeping and the sleep clock. */
typedef struct __attribute__((packed)) {
    /* A number that the device has not just seen asks for a nap. */
    uint32_t run;
    uint32_t ms;
} hvt_nap; /* 8 bytes, little-endian */

typedef struct __attribute__((packed)) {
    /* The board's own clock at this reply, with no correction for its drift. */
    uint64_t clock_ms;
    uint32_t run;
    uint8_t under_way;
    /* The nap ended with a wake, and not with some other reset. */
    uint8_t woke;
    uint8_t memory_kept;
} hvt_nap_report; /* 15 bytes, little-endian */

#endif
