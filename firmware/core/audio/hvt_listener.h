/* Classifies what the microphone hears, second by second. */
#ifndef HVT_LISTENER_H
#define HVT_LISTENER_H

#include <stdbool.h>
#include <stdint.h>

#include "model/hvt_classifier.h"

typedef struct {
    uint8_t faults;        /* HVT_MIC_FAULT_*. With any, the second must not be counted */
    hvt_decision decision; /* meaningless where there are faults */
} hvt_second;

typedef enum { HVT_HEARD_NOTHING, HVT_HEARD_SOUND, HVT_HEARD_SECOND } hvt_heard;

/* Forgets the second under way. Needed at boot, and after anything else has used the microphone or
 * the classifier. */
void hvt_listener_reset(void);

/* Switches the microphone on if need be, and takes at most one buffer. */
hvt_heard hvt_listener_step(hvt_second *second);

#endif
