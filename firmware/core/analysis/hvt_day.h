/* Adds up a day's bursts into measures that do not depend on when, or for how long, the sensor
 * listened. */
#ifndef HVT_DAY_H
#define HVT_DAY_H

#include <stdbool.h>
#include <stdint.h>

#include "formats/hvt_records.h"
#include "formats/hvt_states.h"

/* A drone hour is one at which drones fly as much as they do on average from 13 to 18 h. */
typedef struct {
    uint32_t heard_s;
    uint32_t flown_s; /* this and the next three are of the bursts in which bees flew */
    uint32_t bee_s;
    uint32_t drone_s;
    uint64_t worker_s_q6; /* each weighted by its share of a drone hour */
    /* The rest is of every burst. Each weighs the same, since those without bees end early. */
    uint32_t bursts;
    uint64_t bursts_q6; /* each weighted by its share of a drone hour */
    uint64_t bee_shares_q16;
    uint64_t drone_shares_q16;
} hvt_day_sums;

/* Real drones keep to the afternoon, and a model's mistakes do not. These are the sums of a
 * regression of the drones' share on the share of a drone hour. */
typedef struct {
    int64_t bees, bees_x, bees_xx, drones, drones_x;
} hvt_hour_sums;

typedef struct {
    hvt_day_sums afternoon;
    hvt_day_sums all; /* for when the hours cannot be trusted */
    hvt_hour_sums by_hour;
    uint32_t hours_heard; /* one bit an hour */
    uint32_t hours_flown;
    uint32_t heard_s;
    uint32_t morning_bee_s;
    uint32_t morning_drone_s;
    uint32_t hornet_s;
    bool time_uncertain;
} hvt_day_counts;

typedef struct {
    hvt_day_counts today;
    uint32_t afternoon_activity; /* these two fade from day to day */
    uint32_t all_activity;
} hvt_day_counter;

/* What the rules need of a day. */
typedef struct {
    int16_t measures_q8[HVT_MEASURES];
    int16_t neighbours_q8[HVT_MEASURES];
    uint16_t bee_s;
    uint16_t drone_s;
    /* The share of drones that follows the hour of the day, and how many bee seconds that
     * estimate is worth. A morning control makes it worth more. */
    int16_t timely_bp;
    uint16_t timely_weight_s;
    bool has_morning;
    uint8_t changes; /* as in hvt_verdict */
} hvt_day;

/* True if the bees of a burst are more than a model's stray mistakes. */
bool hvt_bees_flew(uint32_t bee_s, uint32_t counted_s);

void hvt_day_add(hvt_day_counter *counter, const hvt_record *burst, uint32_t second_of_day);

/* Forgets the bursts so far, but for their hornets. */
void hvt_day_restart(hvt_day_counter *counter);

/* Fills in the day's own measures and the verdict's counts, and starts the next day. True if
 * enough bees flew for an index. */
bool hvt_day_finish(hvt_day_counter *counter, hvt_day *day, hvt_verdict *verdict);

#endif
