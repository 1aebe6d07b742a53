/* Judges a hive day by day. All of it follows from the log's records, so feeding the log again
 * rebuilds it. The struct holds no pointer, and may sleep in RTC memory. */
#ifndef HVT_INDEX_H
#define HVT_INDEX_H

#include "analysis/hvt_calendar.h"
#include "analysis/hvt_day.h"
#include "analysis/hvt_drones.h"
#include "analysis/hvt_flight.h"
#include "analysis/hvt_mic_health.h"

/* What belongs to one colony, and is forgotten when the sensor moves to another. */
typedef struct {
    hvt_day_counter counter;
    hvt_mic_health health;
    hvt_drones drones;
    hvt_flight flight;
    int32_t last_flying_day;
    int32_t season_day;  /* on which the drones' season began */
    uint8_t flown_days;  /* one bit a day, the latest lowest */
    uint8_t hornet_days; /* the same */
    bool is_winter;
} hvt_colony;

/* Other layers only read `verdict`. */
typedef struct {
    hvt_verdict verdict; /* of the last finished day */
    /* A host that knows the apiary sets this before the day finishes. */
    hvt_neighbours neighbours;
    uint8_t hornet_slots; /* a bit for each of a record's `own_counts` that is hornets */
    bool started;
    bool listened_today;
    bool battery_low;
    uint8_t changes;
    int16_t calibrated_level_db_q8;
    int32_t day;
    int32_t first_day;
    uint32_t last_burst_s;             /* when it began */
    uint32_t last_heard_s, last_bee_s; /* its counts */
    uint64_t model_id_bits;
    hvt_calendar calendar;
    hvt_colony colony;
} hvt_index;

void hvt_index_start(hvt_index *index);

/* Takes each record of any kind, in the log's order. */
void hvt_index_add(hvt_index *index, const hvt_record *record);

/* As hvt_day_weight_q6, for a Unix time. */
uint32_t hvt_index_weight_q6(const hvt_index *index, uint32_t time_s);

/* Finishes the day if this Unix time is past its local midnight. True if that gave a verdict. */
bool hvt_index_reach(hvt_index *index, uint32_t time_s);

#endif
