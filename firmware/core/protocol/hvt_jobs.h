/* The host's jobs that take over the microphone or the classifier: a test clip, the level meter
 * and an audio capture. One runs at a time, and a request for another ends it. */
#ifndef HVT_JOBS_H
#define HVT_JOBS_H

#include "protocol/hvt_framing.h"

void hvt_jobs_reset(void);

/* Answers CLIP_AUDIO, CLIP_RESULT, METER and RECORD. */
uint8_t hvt_jobs_answer(const hvt_request *request, hvt_reply *reply);

/* Gives the running job at most one buffer of sound. False if there was none. */
bool hvt_jobs_step(void);

/* While true, the listener must not be stepped. */
bool hvt_jobs_running(void);

void hvt_jobs_end(void);

/* Ends any job, and switches the microphone off whoever was using it. This must come before any
 * use of the flash, which stalls the processor for longer than the I2S buffers last. */
void hvt_jobs_mic_off(void);

#endif
