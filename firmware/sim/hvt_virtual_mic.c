/* An I2S microphone and its driver. The sound comes from the host. */
#include <string.h>

#include "generated/hvt_front_end.h"
#include "hvt_virtual.h"

#define QUEUED_BUFFERS 7
#define FULL_SCALE (1 << 23)
/* The step after start-up falls to a third in about 50 ms. */
#define STEP_DECAY_FRAMES (HVT_SAMPLE_RATE / 20)

static int32_t sound[HVT_SAMPLE_RATE + HVT_MIC_BUFFER_FRAMES];
static size_t sound_next, sound_end;
static uint32_t junk = 1;

static struct {
    bool on;
    uint64_t started_ms;
    uint64_t buffers;
    uint32_t empty_frames;
    int32_t step_q6;
    uint32_t overruns;
} mic;

void hvt_virtual_mic_reset(void) {
    memset(&mic, 0, sizeof mic);
}

bool hvt_virtual_mic_is_on(void) {
    return mic.on;
}

bool hvt_virtual_mic_needs_sound(void) {
    return mic.on && sound_end - sound_next < HVT_MIC_BUFFER_FRAMES;
}

void hvt_virtual_mic_supply(const int32_t *samples, size_t count) {
    sound_end -= sound_next;
    memmove(sound, sound + sound_next, sound_end * sizeof *sound);
    sound_next = 0;
    if (count <= sizeof sound / sizeof *sound - sound_end) {
        memcpy(sound + sound_end, samples, count * sizeof *sound);
        sound_end += count;
    }
}

bool hvt_board_mic_start(void) {
    mic.on = true;
    mic.started_ms = hvt_virtual_clock_now_ms();
    mic.buffers = 0;
    mic.empty_frames = hvt_virtual_setup.startup_empty_frames;
    mic.step_q6 = hvt_virtual_setup.startup_step * 64;
    return true;
}

void hvt_board_mic_stop(void) {
    mic.on = false;
}

uint32_t hvt_board_mic_overruns(void) {
    return mic.overruns;
}

static int32_t next_sample(void) {
    if (mic.empty_frames > 0) {
        mic.empty_frames--;
        return 0;
    }
    mic.step_q6 -= mic.step_q6 / STEP_DECAY_FRAMES + (mic.step_q6 > 0);
    const int32_t sample = sound[sound_next++] + mic.step_q6 / 64;
    return sample >= FULL_SCALE ? FULL_SCALE - 1 : sample < -FULL_SCALE ? -FULL_SCALE : sample;
}

static int32_t slot_word(uint8_t content, int32_t sample) {
    junk = junk * 1664525u + 1013904223u;
    switch (content) {
    case HVT_SLOT_CONTENT_SOUND:
        return (int32_t)((uint32_t)sample << 8 | junk >> 24);
    case HVT_SLOT_CONTENT_HIGH:
        return -1;
    case HVT_SLOT_CONTENT_JUNK:
        return (int32_t)junk;
    default:
        return 0;
    }
}

bool hvt_board_mic_read(int32_t slots[2 * HVT_MIC_BUFFER_FRAMES]) {
    if (!mic.on || hvt_virtual_mic_needs_sound()) {
        return false;
    }
    const uint64_t filled = (hvt_virtual_clock_now_ms() - mic.started_ms) * HVT_SAMPLE_RATE *
                            hvt_virtual_setup.rate_percent / (100 * 1000 * HVT_MIC_BUFFER_FRAMES);
    const uint32_t overrun_period = hvt_virtual_setup.overrun_every_buffers;
    while (mic.buffers < filled &&
           (filled - mic.buffers > QUEUED_BUFFERS ||
            (overrun_period > 0 && (mic.buffers + 1) % overrun_period == 0))) {
        mic.buffers++;
        mic.overruns++;
    }
    if (mic.buffers >= filled) {
        return false;
    }
    mic.buffers++;
    for (size_t frame = 0; frame < HVT_MIC_BUFFER_FRAMES; frame++) {
        const int32_t sample = next_sample();
        slots[2 * frame] = slot_word(hvt_virtual_setup.left, sample);
        slots[2 * frame + 1] = slot_word(hvt_virtual_setup.right, sample);
    }
    return true;
}
