#include "audio/hvt_microphone.h"

#include <string.h>

#include "board.h"
#include "formats/hvt_messages.h"
#include "generated/hvt_front_end.h"
#include "generated/hvt_hardware.h"

#define NO_DATA_MS 1000
/* Buffers may wait in the driver's queue, so the rate is judged over a second and leniently. */
#define RATE_SLACK_MS 300

static int32_t slots[2 * HVT_MIC_BUFFER_FRAMES];

static struct {
    bool on;
    bool wrong_rate;
    uint8_t slot;
    uint32_t frames_to_discard;
    uint32_t overruns;
    uint64_t latest_ms;
    uint64_t timed_from_ms;
    uint32_t timed_frames;
} microphone;

void hvt_microphone_reset(void) {
    memset(&microphone, 0, sizeof microphone);
    microphone.slot = HVT_SLOT_NONE;
}

void hvt_microphone_on(void) {
    if (microphone.on) {
        return;
    }
    hvt_microphone_reset();
    microphone.on = true;
    microphone.frames_to_discard = HVT_MIC_STARTUP_FRAMES;
    /* A driver that refuses delivers nothing, and is reported as that. */
    (void)hvt_board_mic_start();
    microphone.overruns = hvt_board_mic_overruns();
    microphone.latest_ms = microphone.timed_from_ms = hvt_board_uptime_ms();
}

void hvt_microphone_off(void) {
    if (microphone.on) {
        hvt_board_mic_stop();
        microphone.on = false;
    }
}

uint8_t hvt_microphone_slot(void) {
    return microphone.slot;
}

static uint32_t step_at(uint8_t slot, size_t frame) {
    const int32_t step =
        hvt_slot_sample(slots[2 * frame + slot]) - hvt_slot_sample(slots[2 * frame - 2 + slot]);
    return (uint32_t)(step < 0 ? -step : step);
}

/* Even in silence a microphone's own noise moves nearly every sample. A line that nothing drives
 * reads as zeros, as ones, or as the last bit that it held: steps of at most one. */
static bool is_alive(uint8_t slot) {
    size_t steps_needed = HVT_MIC_BUFFER_FRAMES / 8;
    for (size_t frame = 1; frame < HVT_MIC_BUFFER_FRAMES; frame++) {
        if (step_at(slot, frame) > 1 && --steps_needed == 0) {
            return true;
        }
    }
    return false;
}

static uint64_t roughness(uint8_t slot) {
    uint64_t total = 0;
    for (size_t frame = 1; frame < HVT_MIC_BUFFER_FRAMES; frame++) {
        total += step_at(slot, frame);
    }
    return total;
}

static uint8_t live_slot(void) {
    if (microphone.slot != HVT_SLOT_NONE && is_alive(microphone.slot)) {
        return microphone.slot;
    }
    const bool left = is_alive(HVT_SLOT_LEFT), right = is_alive(HVT_SLOT_RIGHT);
    if (left && right) {
        /* A floating line's junk reaches the top bits, and so is far rougher than sound. */
        return roughness(HVT_SLOT_RIGHT) < roughness(HVT_SLOT_LEFT) ? HVT_SLOT_RIGHT
                                                                    : HVT_SLOT_LEFT;
    }
    return left ? HVT_SLOT_LEFT : right ? HVT_SLOT_RIGHT : HVT_SLOT_NONE;
}

static void judge_rate(uint32_t frames) {
    microphone.timed_frames += frames;
    if (microphone.timed_frames >= HVT_SAMPLE_RATE) {
        const uint64_t due_ms = microphone.timed_frames * UINT64_C(1000) / HVT_SAMPLE_RATE;
        const uint64_t taken_ms = microphone.latest_ms - microphone.timed_from_ms;
        microphone.wrong_rate =
            taken_ms > due_ms + RATE_SLACK_MS || taken_ms + RATE_SLACK_MS < due_ms;
        microphone.timed_from_ms = microphone.latest_ms;
        microphone.timed_frames = 0;
    }
}

bool hvt_microphone_read(hvt_sound *sound) {
    const uint64_t now_ms = hvt_board_uptime_ms();
    *sound = (hvt_sound){.slots = slots};
    if (!hvt_board_mic_read(slots)) {
        if (now_ms - microphone.latest_ms < NO_DATA_MS) {
            return false;
        }
        microphone.latest_ms = now_ms;
        microphone.slot = HVT_SLOT_NONE;
        sound->faults = HVT_MIC_FAULT_NO_DATA;
        return true;
    }
    microphone.latest_ms = now_ms;
    const uint32_t overruns = hvt_board_mic_overruns();
    sound->lost_frames = (overruns - microphone.overruns) * HVT_MIC_BUFFER_FRAMES;
    microphone.overruns = overruns;
    judge_rate(HVT_MIC_BUFFER_FRAMES + sound->lost_frames);
    if (microphone.frames_to_discard > 0) {
        microphone.frames_to_discard -= microphone.frames_to_discard < HVT_MIC_BUFFER_FRAMES
                                            ? microphone.frames_to_discard
                                            : HVT_MIC_BUFFER_FRAMES;
        return false;
    }
    if (sound->lost_frames > 0) {
        /* The gap lies just before or just after this buffer, so it goes too. */
        sound->lost_frames += HVT_MIC_BUFFER_FRAMES;
        sound->faults = HVT_MIC_FAULT_OVERRUN;
        return true;
    }
    microphone.slot = live_slot();
    sound->slots += microphone.slot == HVT_SLOT_RIGHT;
    sound->frames = HVT_MIC_BUFFER_FRAMES;
    sound->faults = (uint8_t)((microphone.slot == HVT_SLOT_NONE ? HVT_MIC_FAULT_DEAD : 0) |
                              (microphone.wrong_rate ? HVT_MIC_FAULT_WRONG_RATE : 0));
    return true;
}
