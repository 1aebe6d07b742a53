#include "library/hvt_exported.h"

/* A sawtooth that glides up from 200 Hz, over noise. Computing it saves storing a second of audio.
 * `self_test_sound` in hivetone.codegen.library gives the reference the same samples. */
static void feed_the_sound(hivetone_classifier *classifier) {
    uint32_t phase = 0, noise = 1;
    for (uint32_t i = 0; i < HIVETONE_SAMPLE_RATE; i++) {
        phase += UINT32_MAX / HIVETONE_SAMPLE_RATE * 200 + i * 100;
        noise = noise * 1664525u + 1013904223u;
        const int16_t sample = (int16_t)((int32_t)(phase >> 20) + (int32_t)(noise >> 22) - 2560);
        hivetone_feed_16(classifier, &sample, 1);
    }
}

static bool features_agree(hivetone_classifier *classifier, const hivetone_model *model) {
    const hvt_test_vector *const expected = &model->expected;
    hvt_decision decision;
    hivetone_start(classifier, model);
    feed_the_sound(classifier);
    hvt_classifier_measure(&classifier->core, 0, &decision);
    const int32_t *const features_q16 = hvt_classifier_features_q16(&classifier->core);
    bool agree = true;
    for (size_t i = 0; i < model->core.feature_count; i++) {
        agree &= features_q16[i] >= expected->features_q16[i] - expected->feature_tolerance_q16 &&
                 features_q16[i] <= expected->features_q16[i] + expected->feature_tolerance_q16;
    }
    return agree;
}

static bool network_agrees(hivetone_classifier *classifier, const hivetone_model *model) {
    const hvt_test_vector *const expected = &model->expected;
    uint64_t error_q32;
    int32_t scores_q16[HVT_MAX_CLASSES];
    hvt_network_decide(&model->core, expected->features_q16, &classifier->core.scratch.clip.network,
                       &error_q32, scores_q16);
    bool agree =
        error_q32 >= expected->lowest_error_q32 && error_q32 <= expected->highest_error_q32;
    for (size_t i = 0; i < HVT_MAX_CLASSES; i++) {
        agree &= scores_q16[i] >= expected->lowest_scores_q16[i] &&
                 scores_q16[i] <= expected->highest_scores_q16[i];
    }
    return agree;
}

bool hivetone_self_test(hivetone_classifier *classifier, const hivetone_model *model) {
    for (int stage = 0; stage < HVT_STAGE_COUNT; stage++) {
        if (hvt_stage_checksum(&model->core, (hvt_stage)stage) !=
            model->expected.checksums[stage]) {
            return false;
        }
    }
    return features_agree(classifier, model) && network_agrees(classifier, model);
}
