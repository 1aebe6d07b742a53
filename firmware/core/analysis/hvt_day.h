/* Adds up a day's bursts into measures that do not depend on when, or for how long, the sensor
 * listened. */
#ifndef HVT_DAY_H
#define HVT_DAY_H

#include <stdbool.h>
#include <stdint.h>

#include "analysis/hvt_rhythm.h"
#include "formats/hvt_records.h"
#include "formats/hvt_states.h"

typedef struct {
    uint32_t heard_s;
    uint32_t any_drone_s;
    uint32_t bee_s; /* these two are only of the bursts in which bees flew */
    uint32_t drone_s;
    /* For the flight each burst weighs the same, since those without bees end early. */
    uint32_t bursts;
    uint32_t bee_shares_q12;
} hvt_hour_counts;

/* Real drones keep to the afternoon, and a model's mistakes do not. These are the sums of a
 * regression of the drones' share on the share of a drone hour. */
typedef struct {
    int64_t bees, bees_x, bees_xx, drones, drones_x;
} hvt_hour_sums;

typedef struct {
    hvt_hour_counts hours[HVT_DAY_HOURS]; /* by the records' clock */
    hvt_hour_sums by_hour;
    uint32_t hours_heard; /* one bit an hour, without the morning control */
    uint32_t heard_s;
    uint32_t morning_bee_s;
    uint32_t morning_drone_s;
    uint32_t hornet_s;
    bool time_unknown;
    bool time_estimated;
} hvt_day_counts;

typedef struct {
    hvt_day_counts today;
    uint32_t afternoon_activity; /* these two fade from day to day */
    uint32_t all_activity;
    uint8_t ahead_h;      /* of the clock against the bees' day, when they last showed it */
    bool knows_afternoon; /* and the listening took in that afternoon */
} hvt_day_counter;

/* With this many, one odd neighbour does not move their median. */
#define HVT_MANY_NEIGHBOURS 3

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
    bool neighbours_in_season; /* at least half of them */
    uint8_t neighbours;        /* that flew */
    uint8_t changes;           /* as in hvt_verdict */
} hvt_day;

/* True if the bees of a burst are more than a model's stray mistakes. */
bool hvt_bees_flew(uint32_t bee_s, uint32_t counted_s);

void hvt_day_add(hvt_day_counter *counter, const hvt_record *burst, uint32_t second_of_day);

/* How much a burst at this time of the clock says about drones, as far as the days so far can
 * tell. It is 64 on average from 13 to 18 h, and zero outside the afternoon. */
uint32_t hvt_day_weight_q6(const hvt_day_counter *counter, uint32_t second_of_day);

/* Forgets the bursts so far, but for their hornets. */
void hvt_day_restart(hvt_day_counter *counter);

/* Fills in the day's own measures and the verdict's counts, and starts the next day. True if
 * enough bees flew for an index. */
bool hvt_day_finish(hvt_day_counter *counter, hvt_day *day, hvt_verdict *verdict);

#endif
