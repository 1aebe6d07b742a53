/* Generated from hivetone.formats.states by hivetone.codegen.layouts. Do not edit. */
/* What the rules conclude about a hive, day by day, and what its neighbours add to that. */
#ifndef HVT_STATES_H
#define HVT_STATES_H

#include <stdint.h>

#define HVT_NO_INDEX 65535
/* An index of 100 %. The fields that end in `_bp` count such basis points. */
#define HVT_INDEX_SCALE 10000
#define HVT_MEASURES 3
/* Of a burst's length, what is listened to in the swarming season once there is a baseline. */
#define HVT_IN_SEASON_PERCENT 67
#define HVT_OFF_SEASON_PERCENT 25
/* From 1 April to the end of June, and as long after a sensor is first mounted. */
#define HVT_SWARMING_DAYS 91
/* Between bursts in winter while nothing flies: an hour, less what the sleep clock may be off. */
#define HVT_WINTER_GAP_MIN 55

/* The most urgent thing that holds. BTHome sends these numbers, so they never change. */
enum {
    HVT_STATE_LEARNING = 0,
    HVT_STATE_NORMAL = 1,
    HVT_STATE_RAISED = 2,
    HVT_STATE_TOO_LITTLE_DATA = 3,
    HVT_STATE_CHECK_MICROPHONE = 4,
    HVT_STATE_SEASON_BEGUN = 5,
    HVT_STATE_FLIGHT_FELL = 6,
    HVT_STATE_WINTER = 7,
    HVT_STATE_LOW_BATTERY = 8,
    /* Only a host can say this, of a sensor that no longer says anything. */
    HVT_STATE_STOPPED = 9,
};

/* Why the state is what it is. */
enum {
    HVT_CAUSE_NONE = 0,
    HVT_CAUSE_ROSE = 1,
    /* Drones fly in numbers, though no rise was seen: they may have come before the sensor. */
    HVT_CAUSE_MANY_DRONES = 2,
    /* The model or the microphone's place did, so the baseline is learnt again. */
    HVT_CAUSE_CHANGED = 3,
    HVT_CAUSE_FEW_BEES = 4,
    HVT_CAUSE_FAULTS = 5,
    HVT_CAUSE_FADED = 6,
    HVT_CAUSE_MUFFLED = 7,
    HVT_CAUSE_SILENT = 8,
    /* The entrance is loud, and the model calls none of it a bee. */
    HVT_CAUSE_UNRECOGNISED = 9,
};

/* What asks for action. Several can hold on one day. */
enum {
    HVT_NOTICE_RAISED = 1,
    HVT_NOTICE_FLIGHT_FELL = 2,
    HVT_NOTICE_SEASON_BEGUN = 4,
    HVT_NOTICE_MICROPHONE = 8,
    HVT_NOTICE_LOW_BATTERY = 16,
    HVT_NOTICE_HORNETS = 32,
    HVT_NOTICE_MODEL = 64,
};

/* What days are compared by. Each is kept as 256 times its base-2 logarithm. */
enum {
    /* Drone seconds per worker second. */
    HVT_MEASURE_DRONE_RATIO = 0,
    /* Drone seconds per second heard. */
    HVT_MEASURE_DRONE_RATE = 1,
    /* Flights per second heard. */
    HVT_MEASURE_FLIGHT = 2,
};

/* A finished day, and how the hive stood at its end. */
typedef struct __attribute__((packed)) {
    /* Days since 1970 in local time; zero before any day has finished. */
    uint16_t day;
    uint8_t state;
    uint8_t cause;
    /* Drone activity is raised. It stays so while a more urgent state is shown. */
    uint8_t alert;
    /* Enough bees flew, and the microphone was well enough, for the day to count. */
    uint8_t flying;
    uint32_t bee_s;
    uint32_t drone_s;
    /* Drone seconds per bee second; `NO_INDEX` unless `flying`. */
    uint16_t index_bp;
    /* `NO_INDEX` until it is learnt. */
    uint16_t baseline_bp;
    /* Of the workers' sound against its reference; `NO_LEVEL` where either is unknown. */
    int16_t level_change_db_q8;
    int16_t tilt_change_db_q8;
    uint8_t notices;
    /* Goes up when the model or the microphone's place changes, and with it the scale. */
    uint8_t changes;
    /* All that was counted, in the morning too. */
    uint32_t heard_s;
    uint32_t morning_bee_s;
    uint32_t morning_drone_s;
    uint32_t hornet_s;
    /* In the order of `Measure`; `NO_LEVEL` for one that the day does not give. */
    int16_t measures_q8[3];
    /* Under `RAISED` or `FLIGHT_FELL`, the logarithm of the change that was found. */
    int16_t excess_q8;
} hvt_verdict; /* 48 bytes, little-endian */

/* The other hives of an apiary on one day. A sensor on its own has none. */
typedef struct __attribute__((packed)) {
    uint16_t day;
    uint8_t listening;
    uint8_t flying;
    /* Those of the flying ones whose drone season has begun. */
    uint16_t in_season;
    /* What they have in common, on a scale of its own; `NO_LEVEL` where it is unknown. */
    int16_t measures_q8[3];
} hvt_neighbours; /* 12 bytes, little-endian */

#endif
