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

/* Switches the microphone on if need be, and takes at most one buffer. `worker_hz_q4` is as
 * hvt_classifier_decide takes it. A change of model needs a reset. */
hvt_heard hvt_listener_step(const hvt_model *model, uint32_t worker_hz_q4, hvt_second *second);

/* The sensor's one classifier, which is too large to have twice. Whoever borrows it resets the
 * listener afterwards. */
hvt_classifier *hvt_listener_classifier(void);

#endif
