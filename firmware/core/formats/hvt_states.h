/* Generated from hivetone.formats.states by hivetone.codegen.layouts. Do not edit. */
/* What the drone index says. */
#ifndef HVT_STATES_H
#define HVT_STATES_H

#include <stdint.h>

#define HVT_NO_INDEX 65535
/* An index of 100 %. The fields that end in `_bp` count such basis points. */
#define HVT_INDEX_SCALE 10000

enum {
    HVT_STATE_LEARNING = 0,
    HVT_STATE_NORMAL = 1,
    HVT_STATE_RAISED = 2,
    HVT_STATE_TOO_LITTLE_DATA = 3,
    HVT_STATE_CHECK_MICROPHONE = 4,
};

/* Why the state is what it is. */
enum {
    HVT_CAUSE_NONE = 0,
    HVT_CAUSE_ROSE = 1,
    /* Too many to be learnt as this hive's normal. */
    HVT_CAUSE_MANY_DRONES = 2,
    /* The model, the calibration or the listening hours did, so the baseline is learnt again. */
    HVT_CAUSE_CHANGED = 3,
    HVT_CAUSE_FEW_BEES = 4,
    HVT_CAUSE_FAULTS = 5,
    HVT_CAUSE_FADED = 6,
    HVT_CAUSE_MUFFLED = 7,
    HVT_CAUSE_SILENT = 8,
};

/* A finished day, and how the hive stood at its end. */
typedef struct __attribute__((packed)) {
    /* Days since 1970 in local time; zero before any day has finished. */
    uint16_t day;
    uint8_t state;
    uint8_t cause;
    /* Drone activity is raised. It stays so while the state says to check the microphone. */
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
} hvt_verdict; /* 22 bytes, little-endian */

#endif
