#include "audio/hvt_listener.h"

#include "audio/hvt_microphone.h"
#include "formats/hvt_messages.h"

static hvt_classifier classifier;
static bool started;
static uint8_t faults;

void hvt_listener_reset(void) {
    started = false;
}

hvt_classifier *hvt_listener_classifier(void) {
    return &classifier;
}

static void start_second(const hvt_model *model) {
    hvt_classifier_start(&classifier, model, NULL);
    faults = 0;
    started = true;
}

hvt_heard hvt_listener_step(const hvt_model *model, uint32_t worker_hz_q4, hvt_second *second) {
    hvt_sound sound;
    if (!started) {
        start_second(model);
    }
    hvt_microphone_on();
    if (!hvt_microphone_read(&sound)) {
        return HVT_HEARD_NOTHING;
    }
    faults |= sound.faults;
    const size_t taken = hvt_classifier_feed(&classifier, sound.slots, sound.frames);
    if (hvt_classifier_full(&classifier)) {
        hvt_classifier_decide(&classifier, worker_hz_q4, &second->decision);
        if (hvt_sample_clips(second->decision.lowest_sample) ||
            hvt_sample_clips(second->decision.highest_sample)) {
            faults |= HVT_MIC_FAULT_CLIPPING;
        }
    } else if (sound.frames > 0) {
        return HVT_HEARD_SOUND;
    }
    second->faults = faults;
    start_second(model);
    if (taken < sound.frames) {
        faults = sound.faults;
        hvt_classifier_feed(&classifier, sound.slots + 2 * taken, sound.frames - taken);
    }
    return HVT_HEARD_SECOND;
}
