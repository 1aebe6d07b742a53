/* Classifies the clips on standard input, which are 32-bit slots of one channel, feeding them in
 * pieces of the size that its argument gives. Writes the checksums, then each decision and trace.
 */
#include <stdio.h>
#include <stdlib.h>

#include "model/hvt_classifier.h"

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

static int32_t channel[HVT_SAMPLE_RATE];
static int32_t slots[2 * HVT_SAMPLE_RATE];
static hvt_band_trace_q7 trace;

static void put(int64_t value) {
    fwrite(&value, sizeof value, 1, stdout);
}

static void put_all(const int32_t *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        put(values[i]);
    }
}

static void classify(size_t piece) {
    for (size_t i = 0; i < HVT_SAMPLE_RATE; i++) {
        slots[2 * i] = channel[i];
        slots[2 * i + 1] = ~channel[i];
    }
    hvt_classifier_start(&trace);
    for (size_t taken = 0; !hvt_classifier_full();) {
        taken += hvt_classifier_feed(slots + 2 * taken, piece);
    }
    hvt_decision decision;
    hvt_classifier_decide(&decision);
    put_all(decision.features_q16, HVT_FEATURE_COUNT);
    put_all(decision.mean_bands_q16, HVT_BAND_COUNT);
    put((int64_t)decision.error_q32);
    put_all(decision.scores_q16, HVT_CLASS_COUNT);
    put(decision.frames);
    put(decision.lowest_sample);
    put(decision.highest_sample);
    put(decision.label);
    fwrite(trace, sizeof trace, 1, stdout);
}

int main(int count, char **arguments) {
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
#endif
    for (int stage = 0; stage < HVT_STAGE_COUNT; stage++) {
        put(hvt_classifier_checksum((hvt_stage)stage));
    }
    while (count == 2 && fread(channel, sizeof channel, 1, stdin) == 1) {
        classify((size_t)atoi(arguments[1]));
    }
    return 0;
}
