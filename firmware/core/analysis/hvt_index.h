/* The daily drone index and its alert. All of it follows from the log's records, so feeding the
 * log again rebuilds it. The struct holds no pointer, and may sleep in RTC memory. */
#ifndef HVT_INDEX_H
#define HVT_INDEX_H

#include <stdbool.h>
#include <stdint.h>

#include "analysis/hvt_mic_health.h"
#include "analysis/hvt_trend.h"
#include "formats/hvt_records.h"
#include "formats/hvt_states.h"

typedef struct {
    uint32_t conditions; /* a hash: only days with the same are compared */
    hvt_flying_day heard;
    bool set_aside; /* from a time of many drones, and so no part of any baseline */
} hvt_past_day;

/* Seconds of the day's bursts in which bees flew. */
typedef struct {
    uint32_t bee_s;
    uint32_t drone_s;
    uint32_t other_s;
} hvt_day_counts;

typedef struct {
    uint32_t conditions;
    hvt_baseline baseline;
    int32_t ends_below_bp;
} hvt_rise;

/* Only `verdict` and `today` are for reading. */
typedef struct {
    hvt_verdict verdict; /* of the last finished day */
    hvt_day_counts today;
    hvt_day_counts afternoon;
    uint32_t afternoon_activity; /* these two fade from day to day */
    uint32_t all_activity;
    bool started;
    bool changed;
    bool time_uncertain;
    uint8_t past_count;
    int16_t utc_offset_min;
    int32_t day;
    int32_t last_flying_day;
    uint32_t uncertain_spells;
    uint32_t setting;    /* a hash of the model, the setup and the time of doubt */
    uint32_t conditions; /* that, and which hours the last day was judged by */
    hvt_mic_health mic_health;
    hvt_rise rise; /* what set the alert off */
    hvt_past_day past[HVT_TREND_MOST_DAYS];
} hvt_index;

void hvt_index_start(hvt_index *index);

/* Takes each record of any kind, in the log's order. True if a day finished before it. */
bool hvt_index_add(hvt_index *index, const hvt_record *record);

/* Finishes the day if this Unix time is past its local midnight, and then returns true. */
bool hvt_index_reach(hvt_index *index, uint32_t time_s);

#endif
