#include "library/hvt_exported.h"

/* The classifier reads stereo I2S frames, so mono samples are spread out, so many at a time. */
#define BATCH 32

const char *hivetone_model_id(const hivetone_model *model) {
    return model->id;
}

size_t hivetone_class_count(const hivetone_model *model) {
    return model->core.class_count;
}

const char *hivetone_class_name(const hivetone_model *model, size_t class_index) {
    return class_index < model->core.class_count
               ? hvt_class_name(&model->core, (uint32_t)class_index)
               : NULL;
}

void hivetone_start(hivetone_classifier *classifier, const hivetone_model *model) {
    hvt_classifier_start(&classifier->core, &model->core, NULL);
    classifier->pitch = (hvt_pitch){.hz_q4 = 0};
    classifier->fixed_hz_q4 = 0;
}

void hivetone_skip(hivetone_classifier *classifier) {
    hvt_classifier_start(&classifier->core, classifier->core.model, NULL);
}

uint16_t hivetone_found_worker_hz(const hivetone_classifier *classifier) {
    return (uint16_t)((classifier->pitch.hz_q4 + 8) / 16);
}

void hivetone_resume_worker_hz(hivetone_classifier *classifier, uint16_t worker_hz) {
#if HVT_HAS_WINGBEAT
    hvt_pitch_resume(&classifier->pitch, (uint16_t)hvt_min(16 * worker_hz, UINT16_MAX));
#else
    (void)classifier;
    (void)worker_hz;
#endif
}

void hivetone_fix_worker_hz(hivetone_classifier *classifier, uint16_t worker_hz) {
    classifier->fixed_hz_q4 = 16u * worker_hz;
}

/* Reads whichever of `narrow` and `wide` is not NULL. */
static size_t feed(hvt_classifier *core, const int16_t *narrow, const int32_t *wide, size_t count) {
    int32_t slots[2 * BATCH];
    size_t done = 0;
    while (done < count && !hvt_classifier_full(core)) {
        const size_t batch = count - done < BATCH ? count - done : BATCH;
        for (size_t i = 0; i < batch; i++) {
            slots[2 * i] = wide ? wide[done + i] : narrow[done + i] * (INT32_C(1) << 16);
        }
        done += hvt_classifier_feed(core, slots, batch);
    }
    return done;
}

size_t hivetone_feed_16(hivetone_classifier *classifier, const int16_t *samples, size_t count) {
    return feed(&classifier->core, samples, NULL, count);
}

size_t hivetone_feed_32(hivetone_classifier *classifier, const int32_t *samples, size_t count) {
    return feed(&classifier->core, NULL, samples, count);
}

bool hivetone_take_result(hivetone_classifier *classifier, hivetone_result *result) {
    const hvt_model *const model = classifier->core.model;
    hvt_decision decision;
    if (!hvt_classifier_full(&classifier->core)) {
        return false;
    }
    const uint32_t fixed_hz_q4 = classifier->fixed_hz_q4;
    hvt_classifier_decide(&classifier->core, fixed_hz_q4 ? fixed_hz_q4 : classifier->pitch.hz_q4,
                          &decision);
#if HVT_HAS_WINGBEAT
    hvt_pitch_add(&classifier->pitch, decision.wingbeat_q15[HVT_PASSING]);
#endif
    result->class_index = decision.output;
    result->name = hvt_class_name(model, decision.output);
    for (size_t i = 0; i < HIVETONE_MAX_CLASSES; i++) {
        result->scores_q16[i] = decision.scores_q16[i];
    }
    result->error_q32 = decision.error_q32;
    result->unfamiliar = decision.error_q32 > model->threshold_q32;
    hivetone_skip(classifier);
    return true;
}
