#include "protocol/hvt_test_clip.h"

#include "model/hvt_classifier.h"

#define MAX_SAMPLES (HVT_MAX_REQUEST_BYTES / HVT_SAMPLE_BYTES)
/* A microphone leaves the low byte undefined, so the result must not depend on it. */
#define JUNK_BYTE 0xA5u

static bool started;
static hvt_clip_position needed;
static int32_t slots[2 * MAX_SAMPLES];
static hvt_band_trace_q7 bands_q7;
static hvt_decision decision;

void hvt_test_clip_reset(void) {
    started = false;
}

static void feed(const uint8_t *bytes, size_t samples) {
    for (size_t i = 0; i < samples; i++, bytes += HVT_SAMPLE_BYTES) {
        slots[2 * i] = (int32_t)((uint32_t)bytes[2] << 24 | (uint32_t)bytes[1] << 16 |
                                 (uint32_t)bytes[0] << 8 | JUNK_BYTE);
    }
    needed.offset += (uint32_t)hvt_classifier_feed(slots, samples);
    if (hvt_classifier_full()) {
        hvt_classifier_decide(&decision);
    }
}

uint8_t hvt_test_clip_audio(const hvt_request *request, hvt_reply *reply) {
    hvt_clip_position position;
    if (!hvt_request_take(request, &position, sizeof position) ||
        (request->size - sizeof position) % HVT_SAMPLE_BYTES != 0) {
        return HVT_OUTCOME_MALFORMED;
    }
    if (!started || position.clip != needed.clip) {
        started = true;
        needed = (hvt_clip_position){.clip = position.clip};
        hvt_classifier_start(&bands_q7);
    }
    if (position.offset == needed.offset && !hvt_classifier_full()) {
        feed(request->payload + sizeof position,
             (request->size - sizeof position) / HVT_SAMPLE_BYTES);
    }
    return hvt_reply_add(reply, &needed, sizeof needed);
}

static void add_after(size_t *skip, hvt_reply *reply, const void *bytes, size_t size) {
    const size_t skipped = *skip < size ? *skip : size;
    hvt_reply_add(reply, (const uint8_t *)bytes + skipped, size - skipped);
    *skip -= skipped;
}

uint8_t hvt_test_clip_result(const hvt_request *request, hvt_reply *reply) {
    hvt_clip_position position;
    if (!hvt_request_take(request, &position, sizeof position)) {
        return HVT_OUTCOME_MALFORMED;
    }
    if (!started || position.clip != needed.clip || !hvt_classifier_full()) {
        return HVT_OUTCOME_NOT_READY;
    }
    hvt_clip_result result = {
        .frames = decision.frames, .label = decision.label, .error_q32 = decision.error_q32};
    for (size_t i = 0; i < HVT_CLASS_COUNT; i++) {
        result.scores_q16[i] = decision.scores_q16[i];
    }
    size_t skip = position.offset;
    add_after(&skip, reply, &result, sizeof result);
    add_after(&skip, reply, decision.features_q16, sizeof decision.features_q16);
    add_after(&skip, reply, bands_q7, sizeof bands_q7);
    return HVT_OUTCOME_DONE;
}
