/* Generated from hivetone.formats.records by hivetone.codegen.layouts. Do not edit. */
/* The log's records. Each has 64 bytes, of which the first 32 and the CRC are common to all
 * kinds. Records stay in sensors for years. A later version may add kinds and flags; it never
 * moves a field. */
#ifndef HVT_RECORDS_H
#define HVT_RECORDS_H

#include <stdint.h>

#define HVT_RECORD_VERSION 1
#define HVT_RECORD_BYTES 64
/* In a field of decibels that nothing was measured for. */
#define HVT_NO_LEVEL -32768
/* Those that a model has beside worker, drone and other. */
#define HVT_MOST_OWN_CLASSES 5
#define HVT_MOST_VALUES 6
#define HVT_FIRST_VALUE_SLOT 8
#define HVT_NO_VALUE -2147483647
#define HVT_NAME_BYTES 27
#define HVT_WINGBEAT_BINS 23
/* Where the first bin begins. Each bin is a semitone wide. */
#define HVT_WINGBEAT_LOWEST_HZ 88

enum {
    /* A burst of listening. */
    HVT_RECORD_KIND_LISTENED = 0,
    /* `time_s` is the time that was given, at `clock_s`. Its body is a `ClockSet`. With the
     * quality `DOUBTFUL`, the sensor's clock contradicted that time, and did not take it. */
    HVT_RECORD_KIND_CLOCK_SET = 1,
    /* Only its events and battery matter. Nothing is counted. */
    HVT_RECORD_KIND_NOTE = 2,
    /* A short burst in the morning, when no drone flies. It has the fields of `LISTENED`. */
    HVT_RECORD_KIND_CONTROL = 3,
    /* Its body is a `Wingbeats`, and its times are those of the last burst that it covers. */
    HVT_RECORD_KIND_WINGBEATS = 4,
    /* Its body is a `Name`. */
    HVT_RECORD_KIND_NAME = 5,
    /* Its body is a `Values`. */
    HVT_RECORD_KIND_VALUES = 6,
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
    /* Listening was spread over the whole day, because the time was uncertain. */
    HVT_EVENT_ROUND_THE_CLOCK = 8,
    HVT_EVENT_CRASH = 16,
    /* The firmware hung, and the watchdog restarted it. */
    HVT_EVENT_WATCHDOG = 32,
    /* The hive's name was changed, so the sensor may now be at another colony. */
    HVT_EVENT_RENAMED = 64,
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
    /* Seconds of each class: worker, drone and other. */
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
    /* The part of the other seconds that each of the model's own classes got. */
    uint8_t own_counts[5];
    /* The workers' pitch that the seconds were classified with. Zero until it is found. */
    uint16_t worker_hz_q4;
    /* zlib's CRC-32 of all the bytes before it. */
    uint32_t crc;
} hvt_record; /* 64 bytes, little-endian */

typedef struct __attribute__((packed)) {
    int32_t slow_ppm;
    /* These two are the `Drift` that the sensor went on with. */
    uint16_t uncertainty_ppm;
    /* The sensor's clock contradicted this time, and a person vouched for it. */
    uint8_t confirmed;
} hvt_clock_set; /* 7 bytes, little-endian */

/* A histogram of the flights in up to an hour of bursts. */
typedef struct __attribute__((packed)) {
    /* The workers' pitch at its end. Zero until it is found. */
    uint16_t worker_hz_q4;
    uint16_t heard_s;
    /* One, unless a bin would otherwise overflow. */
    uint8_t seconds_per_count;
    /* Counts of the seconds with a flight at each pitch. A second may be in several bins. */
    uint8_t bins[23];
} hvt_wingbeats; /* 28 bytes, little-endian */

/* Holds for the records that follow. It is repeated every day, and after each `CLOCK_SET`. */
typedef struct __attribute__((packed)) {
    /* A place in `own_counts` under this record's model, or `FIRST_VALUE_SLOT` plus one in
     * `Values`. */
    uint8_t slot;
    char name[27];
} hvt_name; /* 28 bytes, little-endian */

/* What the user's own code measured. */
typedef struct __attribute__((packed)) {
    uint32_t spare;
    int32_t thousandths[6];
} hvt_values; /* 28 bytes, little-endian */

#endif
