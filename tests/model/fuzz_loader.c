/* Changes the binary model on standard input in many ways, with its size and CRC made right again,
 * and runs those that the loader accepts. Each lies in memory of exactly its size, so that the
 * sanitizers see any stray read. Prints how many got each hvt_load_status. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "dsp/hvt_crc.h"
#include "model/hvt_checksums.h"
#include "model/hvt_classifier.h"
#include "model/hvt_loader.h"

enum { SIZE_WORD = 2, CRC_WORD, START_WORDS, MOST_WORDS = 4096 };

static const uint32_t edges[] = {
    0,      1,      2,      3,       4,       8,          9,          64,         256, 257,
    0x7FFF, 0x8000, 0xFFFF, 0x10001, 1 << 27, 0x40000001, 0x7FFFFFFF, 0x80000000, ~0u};
static uint32_t original[MOST_WORDS], changed[MOST_WORDS];
static int32_t slots[2 * HVT_SAMPLE_RATE];
static hvt_classifier original_run, classifier;
static int outcomes[HVT_LOAD_OUT_OF_RANGE + 1];

static uint32_t draw(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(state >> 32);
}

static void classify(hvt_classifier *which, const hvt_model *model, hvt_decision *decision) {
    hvt_classifier_start(which, model, NULL);
    hvt_classifier_feed(which, slots, HVT_SAMPLE_RATE);
    hvt_classifier_decide(which, draw() % 2 ? 0 : draw() >> draw() % 32, decision);
}

/* A whole clip takes long, so a model with the original's features runs only its network. */
static void run(const hvt_model *model) {
    hvt_decision decision = {0};
    if (hvt_stage_checksum(model, HVT_STAGE_FEATURES) ==
        hvt_stage_checksum(&hvt_builtin_model, HVT_STAGE_FEATURES)) {
        decision.output = hvt_network_decide(model, hvt_classifier_features_q16(&original_run),
                                             &classifier.scratch.clip.network, &decision.error_q32,
                                             decision.scores_q16);
    } else if (draw() % 4 == 0) {
        classify(&classifier, model, &decision);
    }
    if (decision.output >= model->class_count || decision.label >= HVT_CLASS_COUNT ||
        strlen(hvt_class_name(model, decision.output)) > HVT_MAX_NAME_BYTES) {
        abort();
    }
}

static void try_bytes(size_t size) {
    hvt_loaded_model loaded;
    void *const exact = malloc(size ? size : 1);
    memcpy(exact, changed, size);
    const hvt_load_status status = hvt_model_load(&loaded, exact, size);
    outcomes[status]++;
    if (status == HVT_LOAD_DONE) {
        run(&loaded.model);
    }
    free(exact);
    memcpy(changed, original, sizeof changed);
}

static void try_sealed(size_t words) {
    changed[SIZE_WORD] = (uint32_t)(4 * words);
    changed[CRC_WORD] = hvt_crc32(0, changed + START_WORDS, 4 * (words - START_WORDS));
    try_bytes(4 * words);
}

int main(void) {
    const size_t words = fread(original, 4, MOST_WORDS - 8, stdin);
    memcpy(changed, original, sizeof changed);
    /* Silence and then full scale give the largest deltas and maxima. */
    for (size_t i = HVT_SAMPLE_RATE; i < 2 * HVT_SAMPLE_RATE; i++) {
        slots[i] = (int32_t)draw();
    }
    hvt_decision decision;
    classify(&original_run, &hvt_builtin_model, &decision);

    for (size_t size = 0; size < 4 * words; size++) {
        try_bytes(size);
        ((uint8_t *)changed)[size] ^= (uint8_t)(1 << draw() % 8);
        try_bytes(4 * words);
    }
    for (size_t length = START_WORDS; length < words + 8; length++) {
        if (length != words) {
            try_sealed(length);
        }
    }
    printf("%d\n", outcomes[HVT_LOAD_DONE]);

    for (size_t word = START_WORDS; word < words; word++) {
        for (size_t edge = 0; edge < HVT_LENGTH(edges); edge++) {
            changed[word] = edges[edge];
            try_sealed(words);
        }
    }
    for (int round = 0; round < 5000; round++) {
        const size_t first = START_WORDS + draw() % (words - START_WORDS);
        const uint32_t value = edges[draw() % HVT_LENGTH(edges)];
        for (size_t word = first, end = first + draw() % 24; word < end && word < words; word++) {
            changed[word] = value;
        }
        ((uint8_t *)(changed + START_WORDS))[draw() % (4 * (words - START_WORDS))] =
            (uint8_t)draw();
        try_sealed(words);
    }
    for (size_t status = 0; status < HVT_LENGTH(outcomes); status++) {
        printf("%d\n", outcomes[status]);
    }
    return 0;
}
