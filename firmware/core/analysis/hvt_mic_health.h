/* Judges, day by day, whether the microphone still hears the hive as it did at first, and
 * whether the model makes anything of what it hears. */
#ifndef HVT_MIC_HEALTH_H
#define HVT_MIC_HEALTH_H

#include <stdbool.h>
#include <stdint.h>

#include "formats/hvt_records.h"
#include "formats/hvt_states.h"

typedef struct {
    int64_t sum_q8;
    uint32_t weight;
} hvt_mean_db;

/* The level or the spectral tilt of the workers' sound. */
typedef struct {
    hvt_mean_db today;
    hvt_mean_db first_days; /* the reference of a sensor that is not calibrated */
    int16_t calibrated_q8;
    int16_t change_q8;    /* as last measured */
    int16_t inherited_q8; /* the change that there was already when `first_days` began */
} hvt_descriptor;

typedef struct {
    hvt_descriptor level;
    hvt_descriptor tilt;
    hvt_mean_db all_sound;
    hvt_mean_db stray_workers; /* the level of those in bursts with too few to count */
    uint64_t model_id_bits;
    uint32_t counted_s;
    uint32_t dropped_s;
    int16_t last_workers_q8; /* their level on the last flying day, under any model */
    /* Against the reference: the level of the last silent day, and of one that bees came after. */
    int16_t silence_q8, weather_silence_q8;
    bool model_heard_bees;
    uint16_t altered_days; /* each of these four counts days in a row */
    uint16_t silent_days;
    uint16_t loud_days; /* without bees */
    uint16_t beeless_days;
    uint8_t cause; /* HVT_CAUSE_*; none while the microphone is well */
} hvt_mic_health;

void hvt_mic_health_start(hvt_mic_health *health);

/* Takes a record of listening. `bees_flew` says that its workers are more than stray mistakes. */
void hvt_mic_health_add(hvt_mic_health *health, const hvt_record *record, bool bees_flew);

/* Updates `cause` and the verdict's two changes. True if the day's counts can be trusted. */
bool hvt_mic_health_finish_day(hvt_mic_health *health, bool bees_flew, bool neighbours_fly,
                               hvt_verdict *verdict);

/* Keeps the day just finished from being the one that makes the microphone silent. */
void hvt_mic_health_excuse_quiet(hvt_mic_health *health);

/* Drops a cause that cold weather explains, and once it `is_winter`, one that can wait for spring.
 * Faults, and a model that has never heard a bee, stay. */
void hvt_mic_health_excuse(hvt_mic_health *health, bool is_winter);

#endif
