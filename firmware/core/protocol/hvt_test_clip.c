#include "protocol/hvt_test_clip.h"

#include "analysis/hvt_burst.h"
#include "audio/hvt_listener.h"
#include "board.h"
#include "storage/hvt_slots.h"

#define MAX_SAMPLES (HVT_MAX_REQUEST_BYTES / HVT_SAMPLE_BYTES)
/* A microphone leaves the low byte undefined, so the result must not depend on it. */
#define JUNK_BYTE 0xA5u

static enum { NO_CLIP, FEEDING, DECIDED } progress;
static hvt_clip_position needed;
static int32_t slots[2 * MAX_SAMPLES];
static hvt_band_trace_q7 bands_q7;
static hvt_decision decision;
static uint32_t cycles; /* that the classifier has spent on this clip */

void hvt_test_clip_reset(void) {
    progress = NO_CLIP;
}

static void feed(hvt_classifier *classifier, const uint8_t *bytes, size_t samples) {
    for (size_t i = 0; i < samples; i++, bytes += HVT_SAMPLE_BYTES) {
        slots[2 * i] = (int32_t)((uint32_t)bytes[2] << 24 | (uint32_t)bytes[1] << 16 |
                                 (uint32_t)bytes[0] << 8 | JUNK_BYTE);
    }
    const uint32_t before = hvt_board_cycles();
    needed.offset += (uint32_t)hvt_classifier_feed(classifier, slots, samples);
    cycles += hvt_board_cycles() - before;
}

uint8_t hvt_test_clip_audio(const hvt_request *request, hvt_reply *reply) {
    hvt_classifier *const classifier = hvt_listener_classifier();
    hvt_clip_position position;
    if (!hvt_request_take(request, &position, sizeof position) ||
        (request->size - sizeof position) % HVT_SAMPLE_BYTES != 0) {
        return HVT_OUTCOME_MALFORMED;
    }
    if (progress == NO_CLIP || position.clip != needed.clip) {
        progress = FEEDING;
        cycles = 0;
        needed = (hvt_clip_position){.clip = position.clip};
        hvt_classifier_start(classifier, hvt_current_model(), &bands_q7);
    }
    if (position.offset == needed.offset) {
        feed(classifier, request->payload + sizeof position,
             (request->size - sizeof position) / HVT_SAMPLE_BYTES);
    }
    return hvt_reply_add(reply, &needed, sizeof needed);
}

static void add_after(size_t *skip, hvt_reply *reply, const void *bytes, size_t size) {
    const size_t skipped = *skip < size ? *skip : size;
    hvt_reply_add(reply, (const uint8_t *)bytes + skipped, size - skipped);
    *skip -= skipped;
}

/* Level and tilt come from the functions that the log's records use. */
static hvt_clip_result summary(void) {
    hvt_clip_result result = {
        .frames = decision.frames,
        .cycles = cycles,
        .output = (uint8_t)decision.output,
        .label = (uint8_t)decision.label,
        .own_index = (int16_t)decision.own_index,
        .error_q32 = decision.error_q32,
        .level_db_q8 = hvt_level_db_q8(decision.mean_bands_q16),
        .tilt_db_q8 = hvt_tilt_db_q8(decision.mean_bands_q16),
        .lowest_sample = decision.lowest_sample,
        .highest_sample = decision.highest_sample,
    };
    for (size_t i = 0; i < HVT_MAX_CLASSES; i++) {
        result.scores_q16[i] = decision.scores_q16[i];
    }
    return result;
}

uint8_t hvt_test_clip_result(const hvt_request *request, hvt_reply *reply) {
    hvt_classifier *const classifier = hvt_listener_classifier();
    hvt_clip_query query;
    if (!hvt_request_take(request, &query, sizeof query)) {
        return HVT_OUTCOME_MALFORMED;
    }
    if (progress == NO_CLIP || query.clip != needed.clip || !hvt_classifier_full(classifier)) {
        return HVT_OUTCOME_NOT_READY;
    }
    if (progress == FEEDING) {
        progress = DECIDED;
        const uint32_t before = hvt_board_cycles();
        hvt_classifier_decide(classifier, query.worker_hz_q4, &decision);
        cycles += hvt_board_cycles() - before;
    }
    const hvt_clip_result result = summary();
    size_t skip = query.offset;
    add_after(&skip, reply, &result, sizeof result);
    add_after(&skip, reply, hvt_classifier_features_q16(classifier),
              classifier->model->feature_count * sizeof(int32_t));
#if HVT_HAS_WINGBEAT
    add_after(&skip, reply, decision.wingbeat_q15, sizeof decision.wingbeat_q15);
#endif
    add_after(&skip, reply, bands_q7, sizeof bands_q7);
    return HVT_OUTCOME_DONE;
}
