/* hivetone's classifier, fed in pieces as the I2S driver delivers them. */
#include "board.h"
#include "dsp/hvt_mfcc.h"
#include "model/hvt_classifier.h"

/* The benchmark's own memory, which is not counted as the classifier's. */
struct {
    int32_t slots[2 * HVT_SAMPLE_RATE];
    hvt_band_trace_q7 trace;
} exchange;

hvt_decision decision;

static void feed(hvt_band_trace_q7 *trace) {
    hvt_classifier_start(trace);
    for (size_t taken = 0; !hvt_classifier_full();) {
        taken += hvt_classifier_feed(exchange.slots + 2 * taken, HVT_MIC_BUFFER_FRAMES);
    }
}

void features(bool traced) {
    feed(traced ? &exchange.trace : NULL);
    hvt_mfcc_finish(decision.features_q16, decision.mean_bands_q16);
}

/* The checksums are part of the core's flash, though no clip runs them. */
uint32_t classify(hvt_stage checksum_of) {
    if (checksum_of != HVT_STAGE_COUNT) {
        return hvt_classifier_checksum(checksum_of);
    }
    feed(NULL);
    hvt_classifier_decide(&decision);
    return decision.label;
}
