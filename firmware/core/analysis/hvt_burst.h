/* Adds up seconds into the counts, levels and spectral tilts of a record. */
#ifndef HVT_BURST_H
#define HVT_BURST_H

#include <stdint.h>

#include "formats/hvt_records.h"
#include "model/hvt_classifier.h"

/* Takes at most 65,535 seconds. */
typedef struct {
    uint16_t counts[HVT_CLASS_COUNT];
    uint16_t dropped_s;
    uint8_t faults;
    int32_t level_sum_q8;
    int32_t tilt_sum_q8;
    int32_t worker_level_sum_q8;
    int32_t worker_tilt_sum_q8;
} hvt_burst;

/* The mean band. */
int16_t hvt_level_db_q8(const int32_t mean_bands_q16[HVT_BAND_COUNT]);
/* The top third of the bands less the bottom third. */
int16_t hvt_tilt_db_q8(const int32_t mean_bands_q16[HVT_BAND_COUNT]);

void hvt_burst_start(hvt_burst *burst);
void hvt_burst_add(hvt_burst *burst, hvt_class label, const int32_t mean_bands_q16[HVT_BAND_COUNT]);
/* For a second with HVT_MIC_FAULT_* flags. */
void hvt_burst_drop(hvt_burst *burst, uint8_t faults);
/* Leaves the record's other fields alone. */
void hvt_burst_write(const hvt_burst *burst, hvt_record *record);

#endif
