/* Finds the workers' pitch, as the commonest one among passing flights, and follows it.
 *
 * Two sums of evidence fade at different speeds. The slow one spans days, and says roughly where
 * the workers are. The quick one spans minutes, and is searched only near that place. So the pitch
 * follows the weather, but not an hour in which the drones outnumber the workers. Evidence fades
 * only as more comes in, so a night or a rainy week changes nothing. */
#ifndef HVT_PITCH_H
#define HVT_PITCH_H

#include <stdint.h>

#include "dsp/hvt_wingbeat.h"

/* The steps of the profile among which a peak is looked for, and how far its middle reaches. */
#define HVT_LOWEST_WORKER_STEP 32
#define HVT_HIGHEST_WORKER_STEP 58
#define HVT_PITCH_REACH 3
#define HVT_EVIDENCE_STEPS                                                                         \
    (HVT_HIGHEST_WORKER_STEP - HVT_LOWEST_WORKER_STEP + 1 + 2 * HVT_PITCH_REACH)

/* Starts as zeros. */
typedef struct {
    uint32_t slow_q12[HVT_EVIDENCE_STEPS];
    uint32_t quick_q12[HVT_EVIDENCE_STEPS];
    uint16_t hz_q4; /* zero until several clear flights have been heard */
} hvt_pitch;

/* These two exist only where HVT_HAS_WINGBEAT is 1. */

/* Goes on from a pitch that was found before a reset. A few minutes of flight outweigh it. */
void hvt_pitch_resume(hvt_pitch *pitch, uint16_t hz_q4);

/* Takes a second's profile of passing flights. */
void hvt_pitch_add(hvt_pitch *pitch, const uint16_t *passing_q15);

#endif
