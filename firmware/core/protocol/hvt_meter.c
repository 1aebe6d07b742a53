#include "protocol/hvt_meter.h"

#include <string.h>

#include "board.h"

static bool started;
static hvt_run run;
static hvt_meter meter;
static uint64_t first_ms;

void hvt_meter_reset(void) {
    started = false;
}

static void add_samples(const hvt_sound *sound) {
    const int64_t frames = (int64_t)sound->frames;
    int64_t sum = 0, squares = 0;
    for (size_t i = 0; i < sound->frames; i++) {
        const int32_t sample = hvt_slot_sample(sound->slots[2 * i]);
        sum += sample;
        meter.clipped += hvt_sample_clips(sample);
    }
    const int64_t mean = sum / frames;
    for (size_t i = 0; i < sound->frames; i++) {
        const int64_t deviation = hvt_slot_sample(sound->slots[2 * i]) - mean;
        squares += deviation * deviation;
    }
    meter.sum += sum;
    meter.power += (uint64_t)(squares / frames);
    meter.frames += (uint32_t)frames;
    meter.buffers++;
}

void hvt_meter_take(const hvt_sound *sound) {
    meter.faults |= sound->faults;
    meter.overruns += sound->lost_frames > 0;
    if (meter.buffers == 0) {
        first_ms = hvt_board_uptime_ms();
    } else if (sound->frames + sound->lost_frames > 0) {
        meter.span_ms = (uint32_t)(hvt_board_uptime_ms() - first_ms);
        meter.span_frames += (uint32_t)sound->frames + sound->lost_frames;
    }
    if (sound->frames > 0) {
        add_samples(sound);
    }
}

uint8_t hvt_meter_answer(const hvt_request *request, hvt_reply *reply) {
    hvt_run asked;
    if (!hvt_request_take(request, &asked, sizeof asked)) {
        return HVT_OUTCOME_MALFORMED;
    }
    if (!started || asked.run != run.run) {
        started = true;
        run = asked;
        memset(&meter, 0, sizeof meter);
    }
    meter.slot = hvt_microphone_slot();
    return hvt_reply_add(reply, &meter, sizeof meter);
}
