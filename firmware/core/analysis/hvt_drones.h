/* What a hive's drones say: that their season has begun, and after it, that they stand out. */
#ifndef HVT_DRONES_H
#define HVT_DRONES_H

#include "analysis/hvt_history.h"

/* The fewest flying days that make a baseline. */
#define HVT_BASELINE_DAYS 7

/* All zeros is the start. Days are flying days. */
typedef struct {
    hvt_history history;
    uint16_t season_days;     /* since the season began, with that day; zero before */
    uint16_t season_least_bp; /* with a lower index when its announcement ends, it was none */
    uint8_t season_cause;     /* HVT_CAUSE_* */
    bool announcing;          /* the season has only just begun */
    uint8_t raised_days;      /* with those that set the alert off; zero without an alert */
    int16_t raised_from_q8, raised_by_q8;
    uint16_t baseline_bp; /* meaningless while `has_baseline` is false */
    bool has_baseline;
    bool is_suspect; /* the last day had so many drones that the next deserves a good listen */
} hvt_drones;

/* Takes a flying day. */
void hvt_drones_judge(hvt_drones *drones, const hvt_day *day);

#endif
