/* Classifies the clips on standard input, which are 32-bit slots of one channel. Writes the
 * checksums, then each decision and trace. Arguments: the size of the pieces to feed, the workers'
 * pitch in Q4, and perhaps a model's binary form to run in place of the built-in model. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "model/hvt_checksums.h"
#include "model/hvt_classifier.h"
#include "model/hvt_loader.h"

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

static int32_t channel[HVT_SAMPLE_RATE];
static int32_t slots[2 * HVT_SAMPLE_RATE];
static hvt_band_trace_q7 trace;
static hvt_classifier classifier;

static void put(int64_t value) {
    fwrite(&value, sizeof value, 1, stdout);
}

static void put_all(const int32_t *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        put(values[i]);
    }
}

static void classify(const hvt_model *model, size_t piece, uint32_t worker_hz_q4) {
    for (size_t i = 0; i < HVT_SAMPLE_RATE; i++) {
        slots[2 * i] = channel[i];
        slots[2 * i + 1] = ~channel[i];
    }
    hvt_classifier_start(&classifier, model, &trace);
    for (size_t taken = 0; !hvt_classifier_full(&classifier);) {
        taken += hvt_classifier_feed(&classifier, slots + 2 * taken, piece);
    }
    hvt_decision decision;
    hvt_classifier_decide(&classifier, worker_hz_q4, &decision);
    put_all(hvt_classifier_features_q16(&classifier), model->feature_count);
    put_all(decision.mean_bands_q16, HVT_BAND_COUNT);
    put((int64_t)decision.error_q32);
    put_all(decision.scores_q16, HVT_MAX_CLASSES);
    put(decision.frames);
    put(decision.lowest_sample);
    put(decision.highest_sample);
    put(decision.output);
    put(decision.label);
    put(decision.own_index);
#if HVT_HAS_WINGBEAT
    fwrite(decision.wingbeat_q15, sizeof decision.wingbeat_q15, 1, stdout);
#endif
    fwrite(trace, sizeof trace, 1, stdout);
}

static const hvt_model *load(const char *path) {
    static uint32_t words[1 << 17];
    static hvt_loaded_model loaded;
    FILE *const file = fopen(path, "rb");
    const size_t size = fread(words, 1, sizeof words, file);
    fclose(file);
    const hvt_load_status status = hvt_model_load(&loaded, words, size);
    if (status != HVT_LOAD_DONE) {
        fprintf(stderr, "load status %d", status);
        exit(1);
    }
    return &loaded.model;
}

int main(int count, char **arguments) {
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
#endif
    const hvt_model *const model = count > 3 ? load(arguments[3]) : &hvt_builtin_model;
    memset(&classifier, 0xA7, sizeof classifier); /* a caller need not initialise it */
    for (int stage = 0; stage < HVT_STAGE_COUNT; stage++) {
        put(hvt_stage_checksum(model, (hvt_stage)stage));
    }
    while (fread(channel, sizeof channel, 1, stdin) == 1) {
        classify(model, (size_t)atoi(arguments[1]), (uint32_t)atoi(arguments[2]));
    }
    return 0;
}
