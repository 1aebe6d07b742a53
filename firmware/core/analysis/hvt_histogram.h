/* Counts the seconds with a passing flight at each pitch, for a record of the kind WINGBEATS. */
#ifndef HVT_HISTOGRAM_H
#define HVT_HISTOGRAM_H

#include <stdint.h>

#include "dsp/hvt_wingbeat.h"
#include "formats/hvt_records.h"

/* Starts as zeros, and takes at most 65,025 seconds. */
typedef struct {
    uint16_t heard_s;
    uint16_t flight_s; /* those of them that are in some bin */
    uint16_t seconds[HVT_WINGBEAT_BINS];
} hvt_histogram;

/* Takes a second's profile of passing flights. It exists only where HVT_HAS_WINGBEAT is 1. */
void hvt_histogram_add(hvt_histogram *histogram, const uint16_t *passing_q15);

hvt_wingbeats hvt_histogram_body(const hvt_histogram *histogram, uint16_t worker_hz_q4);

#endif
