/* The rule for one sum is that of `worker_pitch` in hivetone.model.pitch. */
#include "analysis/hvt_pitch.h"

#include <string.h>

#if HVT_HAS_WINGBEAT

#define FIRST_STEP (HVT_LOWEST_WORKER_STEP - HVT_PITCH_REACH)
#define LOWEST HVT_PITCH_REACH
#define HIGHEST (HVT_EVIDENCE_STEPS - 1 - HVT_PITCH_REACH)
#define NO_PEAK (-1)
/* 12 %, which stops short of the drones. */
#define WEATHER_STEPS 5

/* A second at a busy entrance gives between one and two units of evidence. */
#define UNIT 4096u
#define LEAST_EVIDENCE (12 * UNIT)
#define QUICK_LIMIT (256 * UNIT)
#define SLOW_LIMIT (8192 * UNIT)
#define RESUMED_QUICK (16 * UNIT)
#define RESUMED_SLOW (128 * UNIT)

static uint32_t smoothed(const uint32_t *evidence, int at) {
    return evidence[at - 2] + 2 * evidence[at - 1] + 3 * evidence[at] + 2 * evidence[at + 1] +
           evidence[at + 2];
}

static int find_peak(const uint32_t *evidence, int first, int last) {
    int peak = first < LOWEST ? LOWEST : first;
    for (int at = peak + 1; at <= last && at <= HIGHEST; at++) {
        peak = smoothed(evidence, at) > smoothed(evidence, peak) ? at : peak;
    }
    /* At the edge of the range, the highest point may be only the flank of other insects. */
    const uint32_t height = smoothed(evidence, peak);
    return height >= LEAST_EVIDENCE && height >= smoothed(evidence, peak - 1) &&
                   height >= smoothed(evidence, peak + 1)
               ? peak
               : NO_PEAK;
}

static uint16_t middle_hz_q4(const uint32_t *evidence, int peak) {
    uint64_t sum_q8 = 0, weight = 0;
    for (int at = peak - HVT_PITCH_REACH; at <= peak + HVT_PITCH_REACH; at++) {
        sum_q8 += (uint64_t)evidence[at] * hvt_pitch_hz_q8(FIRST_STEP + at);
        weight += evidence[at];
    }
    return (uint16_t)((sum_q8 / weight + 8) >> 4);
}

static void add_and_fade(uint32_t *evidence, const uint32_t *added, uint32_t limit) {
    uint32_t total = 0;
    for (int at = 0; at < HVT_EVIDENCE_STEPS; at++) {
        total += evidence[at] += added[at];
    }
    for (int at = 0; total > limit && at < HVT_EVIDENCE_STEPS; at++) {
        evidence[at] -= evidence[at] / 8;
    }
}

void hvt_pitch_resume(hvt_pitch *pitch, uint16_t hz_q4) {
    memset(pitch, 0, sizeof *pitch);
    pitch->hz_q4 = hz_q4;
    const uint32_t hz_q8 = (uint32_t)hz_q4 << 4;
    for (int at = 0; at + 1 < HVT_EVIDENCE_STEPS; at++) {
        const uint32_t low_q8 = hvt_pitch_hz_q8(FIRST_STEP + at);
        const uint32_t high_q8 = hvt_pitch_hz_q8(FIRST_STEP + at + 1);
        if (low_q8 <= hz_q8 && hz_q8 < high_q8) {
            /* Shared between the two steps around it, so that their middle is that pitch. */
            const uint32_t upper_q8 = ((hz_q8 - low_q8) << 8) / (high_q8 - low_q8);
            pitch->quick_q12[at] = RESUMED_QUICK / 256 * (256 - upper_q8);
            pitch->quick_q12[at + 1] = RESUMED_QUICK / 256 * upper_q8;
            pitch->slow_q12[at] = RESUMED_SLOW / 256 * (256 - upper_q8);
            pitch->slow_q12[at + 1] = RESUMED_SLOW / 256 * upper_q8;
        }
    }
}

void hvt_pitch_add(hvt_pitch *pitch, const uint16_t *passing_q15) {
    /* The cube keeps many doubtful seconds from outweighing a few clear flights. */
    uint32_t added_q12[HVT_EVIDENCE_STEPS], any = 0;
    for (int at = 0; at < HVT_EVIDENCE_STEPS; at++) {
        const uint32_t chance_q15 = passing_q15[FIRST_STEP + at];
        any |= added_q12[at] = (chance_q15 * chance_q15 >> 15) * chance_q15 >> 18;
    }
    if (any == 0) {
        return;
    }
    add_and_fade(pitch->slow_q12, added_q12, SLOW_LIMIT);
    add_and_fade(pitch->quick_q12, added_q12, QUICK_LIMIT);
    const int usual = find_peak(pitch->slow_q12, LOWEST, HIGHEST);
    if (usual != NO_PEAK) {
        const int now = find_peak(pitch->quick_q12, usual - WEATHER_STEPS, usual + WEATHER_STEPS);
        pitch->hz_q4 = now != NO_PEAK ? middle_hz_q4(pitch->quick_q12, now)
                                      : middle_hz_q4(pitch->slow_q12, usual);
    }
}

#endif
