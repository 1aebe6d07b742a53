/* The rule is that of `histogram_bins` in hivetone.model.pitch. */
#include "analysis/hvt_histogram.h"

#if HVT_HAS_WINGBEAT

#define LIKELY_Q15 16384
#define SEMITONE_Q16 69433u

/* The top of the parabola through a peak. Whole steps would fall unevenly into the bins. */
static uint32_t peak_hz_q8(int step, int32_t rise, int32_t fall) {
    const int toward = rise > fall ? step + 1 : step - 1;
    const int32_t hz_q8 = (int32_t)hvt_pitch_hz_q8(step);
    if (toward < 0 || toward == HVT_PITCH_COUNT) {
        return (uint32_t)hz_q8;
    }
    const int32_t lean = rise > fall ? rise - fall : fall - rise;
    return (uint32_t)(hz_q8 +
                      ((int32_t)hvt_pitch_hz_q8(toward) - hz_q8) * lean / (2 * (rise + fall)));
}

/* Zero for a pitch outside the bins. */
static uint32_t bit_of_bin(uint32_t hz_q8) {
    uint64_t edge_q16 = (uint64_t)HVT_WINGBEAT_LOWEST_HZ << 16;
    int edges_below = 0;
    for (; edges_below <= HVT_WINGBEAT_BINS && edge_q16 >> 8 <= hz_q8; edges_below++) {
        edge_q16 = edge_q16 * SEMITONE_Q16 >> 16;
    }
    return edges_below == 0 || edges_below > HVT_WINGBEAT_BINS ? 0 : 1u << (edges_below - 1);
}

void hvt_histogram_add(hvt_histogram *histogram, const uint16_t *passing_q15) {
    uint32_t bins = 0;
    for (int step = 0; step < HVT_PITCH_COUNT; step++) {
        const int32_t chance = passing_q15[step];
        if (chance > LIKELY_Q15) {
            const int32_t rise = chance - (step > 0 ? passing_q15[step - 1] : 0);
            const int32_t fall = chance - (step + 1 < HVT_PITCH_COUNT ? passing_q15[step + 1] : 0);
            bins |= rise > 0 && fall >= 0 ? bit_of_bin(peak_hz_q8(step, rise, fall)) : 0;
        }
    }
    histogram->heard_s++;
    histogram->flight_s += bins != 0;
    for (int bin = 0; bins >> bin != 0; bin++) {
        histogram->seconds[bin] += bins >> bin & 1;
    }
}

#endif

hvt_wingbeats hvt_histogram_body(const hvt_histogram *histogram, uint16_t worker_hz_q4) {
    uint32_t most = 1;
    for (int bin = 0; bin < HVT_WINGBEAT_BINS; bin++) {
        most = histogram->seconds[bin] > most ? histogram->seconds[bin] : most;
    }
    const uint32_t per_count = (most + UINT8_MAX - 1) / UINT8_MAX;
    hvt_wingbeats body = {worker_hz_q4, histogram->heard_s, (uint8_t)per_count, {0}};
    for (int bin = 0; bin < HVT_WINGBEAT_BINS; bin++) {
        body.bins[bin] = (uint8_t)((histogram->seconds[bin] + per_count / 2) / per_count);
    }
    return body;
}
