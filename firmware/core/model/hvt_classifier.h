/* One second of 24-bit samples in, one decision out. Integer only, with no heap and no globals.
 * Samples may arrive in pieces of any size: the result depends on the clip's samples alone, and on
 * the workers' pitch. */
#ifndef HVT_CLASSIFIER_H
#define HVT_CLASSIFIER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "dsp/hvt_fft.h"
#include "dsp/hvt_mfcc.h"
#include "dsp/hvt_wingbeat.h"
#include "model/hvt_model.h"
#include "model/hvt_network.h"

/* Every frame's band energies in dB, for those who compare them with the reference. */
typedef int16_t hvt_band_trace_q7[HVT_FRAME_COUNT][HVT_BAND_COUNT];

#define HVT_NOT_OWN (-1)

typedef struct {
    uint32_t output; /* the winning class's place among the model's classes */
    hvt_class label; /* the same, with each of the user's own classes taken as HVT_OTHER */
    int own_index;   /* which of the user's own classes it is, from 0; or HVT_NOT_OWN */
    int32_t scores_q16[HVT_MAX_CLASSES];    /* by output; zero where the model has no head */
    uint64_t error_q32;                     /* the autoencoder's mean squared error */
    int32_t mean_bands_q16[HVT_BAND_COUNT]; /* dB, for judging the microphone */
    uint32_t frames;
    int32_t lowest_sample;
    int32_t highest_sample;
#if HVT_HAS_WINGBEAT
    /* Every model gives it, whatever its features. It does not depend on the workers' pitch. */
    hvt_wingbeat_row_q15 wingbeat_q15[HVT_WINGBEAT_OUTPUTS];
#endif
} hvt_decision;

/* The extremes of some slots. */
typedef struct {
    int32_t lowest;
    int32_t highest;
} hvt_range;

/* All that a classifier writes to. Its caller owns it, and need not initialise it. */
typedef struct {
    const hvt_model *model;
    hvt_band_trace_q7 *trace;
    size_t taken;
    size_t frames;
    hvt_range range;
    hvt_range hop_ranges[HVT_FRAME_LENGTH / HVT_HOP];
    bool loud; /* the form of the samples in `ring` */
    hvt_mfcc_pools pools;
    /* Each of these is needed only once the one before it is done with. */
    union {
        struct {
            int32_t ring[HVT_FRAME_LENGTH]; /* the last frame's worth of samples */
            hvt_spectrum spectrum;
        } frame;
#if HVT_HAS_WINGBEAT
        hvt_wingbeat_scratch wingbeat;
#endif
        struct {
            int32_t features_q16[HVT_MAX_WIDTH];
            hvt_folded_bands folded;
            hvt_network_scratch network;
        } clip;
    } scratch;
#if HVT_HAS_WINGBEAT
    hvt_wingbeat_spectra spectra;
#endif
} hvt_classifier;

/* Begins a clip, and forgets any under way. `trace` may be NULL; otherwise it is filled as frames
 * complete. The model must stay as it is until the decision. */
void hvt_classifier_start(hvt_classifier *classifier, const hvt_model *model,
                          hvt_band_trace_q7 *trace);

/* Takes one channel of 32-bit stereo I2S frames: `slots[0]`, `slots[2]` and so on, each with its
 * sample in bits 31 to 8 and anything in the rest. Returns how many it took, which is fewer than
 * `count` only where the clip ends. */
size_t hvt_classifier_feed(hvt_classifier *classifier, const int32_t *slots, size_t count);

/* True once HVT_SAMPLE_RATE samples have been taken. */
static inline bool hvt_classifier_full(const hvt_classifier *classifier) {
    return classifier->taken == HVT_SAMPLE_RATE;
}

/* Needs a full clip. `worker_hz_q4` is the workers' pitch, or 0 for the model's own. */
void hvt_classifier_decide(hvt_classifier *classifier, uint32_t worker_hz_q4,
                           hvt_decision *decision);

/* The first half of hvt_classifier_decide: all but the network and its answer. */
void hvt_classifier_measure(hvt_classifier *classifier, uint32_t worker_hz_q4,
                            hvt_decision *decision);

/* The model's features before scaling. They last from the decision until the next feed. */
static inline const int32_t *hvt_classifier_features_q16(const hvt_classifier *classifier) {
    return classifier->scratch.clip.features_q16;
}

#endif
