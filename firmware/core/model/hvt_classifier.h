/* One second of 24-bit samples in, one decision out. Integer only, with no heap.
 * Samples may arrive in pieces of any size: the result depends on the clip's samples alone. */
#ifndef HVT_CLASSIFIER_H
#define HVT_CLASSIFIER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "generated/hvt_model.h"

typedef enum { HVT_WORKER, HVT_DRONE, HVT_OTHER, HVT_CLASS_COUNT } hvt_class;

typedef enum {
    HVT_STAGE_BANDS,
    HVT_STAGE_FEATURES,
    HVT_STAGE_ERROR,
    HVT_STAGE_CLASS,
    HVT_STAGE_COUNT
} hvt_stage;

/* Every frame's band energies in dB, for those who compare them with the reference. */
typedef int16_t hvt_band_trace_q7[HVT_FRAME_COUNT][HVT_BAND_COUNT];

typedef struct {
    int32_t features_q16[HVT_FEATURE_COUNT]; /* before scaling */
    int32_t mean_bands_q16[HVT_BAND_COUNT];  /* dB, for judging the microphone */
    uint64_t error_q32;
    int32_t scores_q16[HVT_CLASS_COUNT]; /* zero where the model has no head */
    uint32_t frames;
    int32_t lowest_sample;
    int32_t highest_sample;
    hvt_class label;
} hvt_decision;

/* Forgets any clip under way. `trace` may be NULL; otherwise it is filled as frames complete. */
void hvt_classifier_start(hvt_band_trace_q7 *trace);

/* Takes one channel of 32-bit stereo I2S frames: `slots[0]`, `slots[2]` and so on, each with its
 * sample in bits 31 to 8 and anything in the rest. Returns how many it took, which is fewer than
 * `count` only where the clip ends. */
size_t hvt_classifier_feed(const int32_t *slots, size_t count);

/* True once HVT_SAMPLE_RATE samples have been taken. */
bool hvt_classifier_full(void);

/* Needs a full clip. */
void hvt_classifier_decide(hvt_decision *decision);

/* Reads the tables that the stage computes with, so that a changed entry changes the result. */
uint32_t hvt_classifier_checksum(hvt_stage stage);

#endif
