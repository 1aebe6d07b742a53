/* Takes the place of hvt_listener.c and hvt_virtual_mic.c: seconds are drawn by chance instead of
 * classified, so that a season takes milliseconds. Its "sound" is a seed and a table of hours. */
#include <string.h>

#include "audio/hvt_listener.h"
#include "audio/hvt_microphone.h"
#include "generated/hvt_hardware.h"
#include "hvt_virtual.h"

#define HOUR_MS 3600000u
#define THIRD ((HVT_BAND_COUNT + 2) / 3)

static hvt_hour hours[HVT_MAILBOX_BYTES / sizeof(hvt_hour)];
static size_t hour_count;
static uint64_t random_state;
static bool is_on;
static uint64_t second_ends_ms;

void hvt_virtual_mic_supply(const int32_t *samples, size_t count) {
    random_state = (uint32_t)samples[0];
    hour_count = (count - 1) * sizeof *samples / sizeof *hours;
    memcpy(hours, samples + 1, hour_count * sizeof *hours);
}

void hvt_virtual_mic_reset(void) {
    is_on = false;
}

bool hvt_virtual_mic_is_on(void) {
    return is_on;
}

bool hvt_virtual_mic_needs_sound(void) {
    return is_on && hour_count == 0;
}

bool hvt_board_mic_start(void) {
    second_ends_ms =
        hvt_virtual_clock_now_ms() + 1000 + HVT_MIC_STARTUP_FRAMES * 1000 / HVT_SAMPLE_RATE;
    return is_on = true;
}

void hvt_board_mic_stop(void) {
    is_on = false;
}

bool hvt_board_mic_read(int32_t slots[2 * HVT_MIC_BUFFER_FRAMES]) {
    (void)slots;
    return false;
}

uint32_t hvt_board_mic_overruns(void) {
    return 0;
}

void hvt_listener_reset(void) {
    second_ends_ms = hvt_virtual_clock_now_ms() + 1000;
}

/* SplitMix64, cut to the scale of a chance. */
static uint32_t draw(void) {
    uint64_t bits = random_state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return (uint32_t)((bits ^ bits >> 31) % HVT_CERTAIN);
}

/* A triangle that reaches 4 % to either side. */
static void draw_profile(hvt_decision *decision, int32_t hz_q8) {
#if HVT_HAS_WINGBEAT
    memset(decision->wingbeat_q15, 0, sizeof decision->wingbeat_q15);
    for (int step = 0; hz_q8 > 0 && step < HVT_PITCH_COUNT; step++) {
        const int64_t away_q15 =
            (int64_t)((int32_t)hvt_pitch_hz_q8(step) - hz_q8) * 25 * 32768 / hz_q8;
        const int64_t chance_q15 = 32768 - (away_q15 < 0 ? -away_q15 : away_q15);
        decision->wingbeat_q15[HVT_PASSING][step] = (uint16_t)(chance_q15 > 0 ? chance_q15 : 0);
    }
#else
    (void)decision;
    (void)hz_q8;
#endif
}

static void decide(const hvt_model *model, const hvt_hour *hour, hvt_second *second) {
    const uint32_t drawn = draw();
    const bool is_bee = drawn < hour->worker + hour->drone;
    second->faults = draw() < hour->fault ? (uint8_t)hour->faults : 0;
    second->decision.label = drawn < hour->worker ? HVT_WORKER : is_bee ? HVT_DRONE : HVT_OTHER;
    const bool is_own = !is_bee && drawn < hour->worker + hour->drone + hour->own;
    second->decision.own_index =
        is_own ? (int)model->class_count - HVT_CLASS_COUNT - 1 : HVT_NOT_OWN;
    const int32_t percent = drawn < hour->worker ? 100 : is_bee ? 80 : 0;
    draw_profile(&second->decision, (int32_t)hour->worker_hz_q8 * percent / 100);
    const int32_t level_q16 = is_bee ? hour->level_db_q16 : hour->other_level_db_q16;
    const int32_t half_q16 = (is_bee ? hour->tilt_db_q16 : hour->other_tilt_db_q16) / 2;
    for (int band = 0; band < HVT_BAND_COUNT; band++) {
        second->decision.mean_bands_q16[band] =
            level_q16 + ((band >= HVT_BAND_COUNT - THIRD) - (band < THIRD)) * half_q16;
    }
}

hvt_classifier *hvt_listener_classifier(void) {
    static hvt_classifier classifier;
    return &classifier;
}

hvt_heard hvt_listener_step(const hvt_model *model, uint32_t worker_hz_q4, hvt_second *second) {
    (void)worker_hz_q4;
    hvt_microphone_on();
    const uint64_t now_ms = hvt_virtual_clock_now_ms();
    if (now_ms < second_ends_ms) {
        hvt_board_idle((uint32_t)(second_ends_ms - now_ms));
        return HVT_HEARD_SOUND;
    }
    second_ends_ms += 1000;
    const uint64_t hour = now_ms / HOUR_MS;
    decide(model, &hours[hour < hour_count ? hour : hour_count - 1], second);
    return HVT_HEARD_SECOND;
}
