/* hivetone's classifier: mono audio in, one class for each second out. This is the only header to
 * include, from C or C++.
 *
 *     static hivetone_classifier classifier;
 *     hivetone_start(&classifier, hivetone_get_model(0));
 *
 *     while (count > 0) {
 *         size_t taken = hivetone_feed_16(&classifier, samples, count);
 *         samples += taken;
 *         count -= taken;
 *         if (hivetone_take_result(&classifier, &result)) {
 *             puts(result.name);
 *         }
 *     }
 *
 * It uses no heap, no floating point and no globals. Classifiers are independent of each other, so
 * each task may have its own. */
#ifndef HIVETONE_H
#define HIVETONE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "analysis/hvt_pitch.h"
#include "model/hvt_classifier.h"

/* The audio must have this many samples a second. Nothing here resamples. */
#define HIVETONE_SAMPLE_RATE HVT_SAMPLE_RATE

#define HIVETONE_MAX_CLASSES HVT_MAX_CLASSES

/* A trained model. It is constant, and any number of classifiers may share it. */
typedef struct hivetone_model hivetone_model;

/* The models in the order in which they were exported, from 0. NULL past the last. */
const hivetone_model *hivetone_get_model(size_t index);

/* The 16 hexadecimal digits by which hivetone's commands name the model. */
const char *hivetone_model_id(const hivetone_model *model);

size_t hivetone_class_count(const hivetone_model *model);

/* In UTF-8. NULL past the last class. */
const char *hivetone_class_name(const hivetone_model *model, size_t class_index);

/* A classifier's memory, whose fields are private. It is too large for a small task's stack, so
 * make it static. */
typedef struct {
    hvt_classifier core;
    hvt_pitch pitch;
    uint32_t fixed_hz_q4;
} hivetone_classifier;

/* A name that ends in _qN holds its value times 2^N. */
typedef struct {
    size_t class_index;
    const char *name; /* of that class */
    /* Each class's score, before any softmax. All are zero for a `paper` model. */
    int32_t scores_q16[HIVETONE_MAX_CLASSES];
    /* The autoencoder's mean squared error, and whether it is above the model's threshold. An
     * unfamiliar sound is `other` whatever the scores, or `drone` for a `paper` model. */
    uint64_t error_q32;
    bool unfamiliar;
} hivetone_result;

/* Call this first. It forgets everything, the workers' pitch included. */
void hivetone_start(hivetone_classifier *classifier, const hivetone_model *model);

/* Call this after a gap in the audio. It forgets only the second under way. */
void hivetone_skip(hivetone_classifier *classifier);

/* Each takes samples until the second is full, and returns how many it took. `count` may be any
 * number. A full second takes no more until its result is taken.
 *
 * Full scale is that of the type. So 32-bit samples have their sound in the top 24 bits, as an I2S
 * microphone delivers it; the low 8 bits are ignored. */
size_t hivetone_feed_16(hivetone_classifier *classifier, const int16_t *samples, size_t count);
size_t hivetone_feed_32(hivetone_classifier *classifier, const int32_t *samples, size_t count);

/* False until a second is full. Then it fills in `result`, and begins the next second. */
bool hivetone_take_result(hivetone_classifier *classifier, hivetone_result *result);

/* A model with wingbeat features, such as the starter, judges each flight against the pitch of the
 * hive's workers. The classifier finds that pitch by itself once about ten clear flights have
 * passed, and follows it. Until then it takes the model's own, and this returns 0. */
uint16_t hivetone_found_worker_hz(const hivetone_classifier *classifier);

/* Goes on from a pitch that was found earlier, as before a deep sleep. Call it after the start. */
void hivetone_resume_worker_hz(hivetone_classifier *classifier, uint16_t worker_hz);

/* Decides with this pitch, whatever is found. 0 ends that. */
void hivetone_fix_worker_hz(hivetone_classifier *classifier, uint16_t worker_hz);

/* True if this build computes what the Python reference does. It checks every table, and runs a
 * second of synthetic sound against stored answers. It borrows `classifier`, so call hivetone_start
 * afterwards. */
bool hivetone_self_test(hivetone_classifier *classifier, const hivetone_model *model);

#ifdef __cplusplus
}
#endif

#endif
