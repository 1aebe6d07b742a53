/* hivetone's classifier, fed in pieces as the I2S driver delivers them. */
#include "board.h"
#include "generated/hvt_model_tables.h"
#include "model/hvt_checksums.h"
#include "model/hvt_classifier.h"

/* The benchmark's own memory, which is not counted as the classifier's. */
struct {
    int32_t slots[2 * HVT_SAMPLE_RATE];
    hvt_band_trace_q7 trace;
} exchange;

hvt_classifier classifier;
hvt_decision decision;

static void feed(const hvt_model *model, hvt_band_trace_q7 *trace) {
    hvt_classifier_start(&classifier, model, trace);
    for (size_t taken = 0; !hvt_classifier_full(&classifier);) {
        taken +=
            hvt_classifier_feed(&classifier, exchange.slots + 2 * taken, HVT_MIC_BUFFER_FRAMES);
    }
}

#ifdef ENTRY_features
/* The model has no network here, so that its weights are not counted as the front end's flash. */
void features(bool traced) {
    static const hvt_model model = {.feature_count = HVT_LENGTH(hvt_features) / HVT_FEATURE_COLUMNS,
                                    .features = hvt_features,
                                    .dct_rows_q31 = hvt_dct_rows_q31};
    feed(&model, traced ? &exchange.trace : NULL);
    hvt_classifier_measure(&classifier, 0, &decision);
}
#endif

/* The checksums are part of the core's flash, though no clip runs them. */
uint32_t classify(hvt_stage checksum_of) {
    if (checksum_of != HVT_STAGE_COUNT) {
        return hvt_stage_checksum(&hvt_builtin_model, checksum_of);
    }
    feed(&hvt_builtin_model, NULL);
    hvt_classifier_decide(&classifier, 0, &decision);
    return decision.output;
}
