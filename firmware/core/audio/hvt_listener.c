#include "audio/hvt_listener.h"

#include "audio/hvt_microphone.h"
#include "formats/hvt_messages.h"

static bool started;
static uint8_t faults;

void hvt_listener_reset(void) {
    started = false;
}

static void start_second(void) {
    hvt_classifier_start(NULL);
    faults = 0;
    started = true;
}

hvt_heard hvt_listener_step(hvt_second *second) {
    hvt_sound sound;
    if (!started) {
        start_second();
    }
    hvt_microphone_on();
    if (!hvt_microphone_read(&sound)) {
        return HVT_HEARD_NOTHING;
    }
    faults |= sound.faults;
    const size_t taken = hvt_classifier_feed(sound.slots, sound.frames);
    if (hvt_classifier_full()) {
        hvt_classifier_decide(&second->decision);
        if (hvt_sample_clips(second->decision.lowest_sample) ||
            hvt_sample_clips(second->decision.highest_sample)) {
            faults |= HVT_MIC_FAULT_CLIPPING;
        }
    } else if (sound.frames > 0) {
        return HVT_HEARD_SOUND;
    }
    second->faults = faults;
    start_second();
    if (taken < sound.frames) {
        faults = sound.faults;
        hvt_classifier_feed(sound.slots + 2 * taken, sound.frames - taken);
    }
    return HVT_HEARD_SECOND;
}
