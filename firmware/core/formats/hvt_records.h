/* Generated from hivetone.formats.records by hivetone.codegen.layouts. Do not edit. */
/* The log's fixed record. Records stay in sensors for years. A later version may give a meaning
 * to spare bytes, kinds and flags; it never moves a field. */
#ifndef HVT_RECORDS_H
#define HVT_RECORDS_H

#include <stdint.h>

#define HVT_RECORD_VERSION 1
#define HVT_RECORD_BYTES 64
/* In a field of decibels that nothing was measured for. */
#define HVT_NO_LEVEL -32768

enum {
    HVT_RECORD_KIND_LISTENED = 0,
    /* `time_s` is the time that was given, at `clock_s`. Nothing is counted. */
    HVT_RECORD_KIND_CLOCK_SET = 1,
    /* Only its events and battery matter. Nothing is counted. */
    HVT_RECORD_KIND_NOTE = 2,
};

enum {
    /* Not set since a reset. Time runs on from the last record's, so it is too early. */
    HVT_TIME_QUALITY_LOST = 0,
    /* Set, but it may have drifted by hours since. */
    HVT_TIME_QUALITY_DOUBTFUL = 1,
    HVT_TIME_QUALITY_GOOD = 2,
    /* Worked out afterwards, from a later setting of the clock. Never stored on a sensor. */
    HVT_TIME_QUALITY_CORRECTED = 3,
    /* Worked out afterwards across a reset, so it is less sure. Never stored on a sensor. */
    HVT_TIME_QUALITY_ESTIMATED = 4,
};

enum {
    /* The first record after power-on or RESET. */
    HVT_EVENT_RESET = 1,
    HVT_EVENT_BROWN_OUT = 2,
    HVT_EVENT_LOW_BATTERY = 4,
    /* Listening was spread over the whole day, because the time was in doubt. */
    HVT_EVENT_ROUND_THE_CLOCK = 8,
};

typedef struct __attribute__((packed)) {
    uint8_t version;
    uint8_t kind;
    uint8_t time_quality;
    uint8_t events;
    /* One more than that of the record before it. */
    uint32_t sequence;
    /* When listening began, in Unix time, as well as the sensor knew. */
    uint32_t time_s;
    /* The same moment by the sensor's own clock: never corrected, and restarted with `boot`. */
    uint32_t clock_s;
    uint64_t model_id_bits;
    /* Counts the times that the clock restarted. Waking from sleep is not one. */
    uint16_t boot;
    int16_t utc_offset_min;
    /* A hash of the calibration and the listening hours, and of nothing else. */
    uint16_t setup;
    /* Zero where it is unknown. */
    uint16_t battery_mv;
    /* Seconds of each class, in the order of `LABELS`. */
    uint16_t counts[3];
    /* Seconds with a fault, which are in no class. With `counts`, they are the seconds heard. */
    uint16_t dropped_s;
    /* The mean over the counted seconds of the mean band. */
    int16_t level_db_q8;
    /* The mean over the counted seconds of the top third of the bands less the bottom third. */
    int16_t tilt_db_q8;
    /* As `level_db_q8`, over the worker seconds alone. */
    int16_t worker_level_db_q8;
    int16_t worker_tilt_db_q8;
    /* What `worker_level_db_q8` was when the sensor was calibrated. */
    int16_t calibrated_level_db_q8;
    int16_t calibrated_tilt_db_q8;
    /* Every `MicFault` of the dropped seconds. */
    uint8_t faults;
    uint8_t spare[7];
    /* zlib's CRC-32 of all the bytes before it. */
    uint32_t crc;
} hvt_record; /* 64 bytes, little-endian */

#endif
