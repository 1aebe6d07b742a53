/* This is most of a clip's work, so it has kernels of its own and not hvt_dense. A layer's sums all
 * stay in registers while its inputs go by, and an input of zero is skipped. */
#include "dsp/hvt_wingbeat_network.h"

#if HVT_HAS_WINGBEAT

#include "dsp/hvt_crc.h"
#include "dsp/hvt_dense.h"
#include "generated/hvt_wingbeat_weights.h"

#define MAX_WIDTH 16
#define STEPS (HVT_WINGBEAT_PAIRS - 1)
#define READINGS HVT_LENGTH(hvt_harmonic_places)
#define STEADY_READINGS HVT_LENGTH(hvt_steady_weights)
#define NEIGHBOURS 3

/* The parts of a pitch's summary. */
enum { MAXIMA = 0, MEANS = HVT_MOTION_WIDTH, STEADY = 2 * HVT_MOTION_WIDTH };

/* The columns of each layer's scales and biases. */
enum { SCALE_Q34, BIAS_Q13 };

HVT_INLINE void add_input(int32_t *sums, int width, const int8_t *weights, int32_t input) {
    if (input != 0) {
        HVT_UNROLL(MAX_WIDTH)
        for (int unit = 0; unit < width; unit++) {
            sums[unit] += weights[unit] * input;
        }
    }
}

/* `count` must be a multiple of `batch`, which is how many inputs are unrolled. */
HVT_INLINE void add_run(int32_t *sums, int width, const int8_t *weights, const uint16_t *inputs,
                        int count, int batch) {
    const uint16_t *const end = inputs + count;
    do {
        HVT_OPAQUE(weights);
        HVT_OPAQUE(inputs);
        HVT_UNROLL(MAX_WIDTH)
        for (int i = 0; i < batch; i++) {
            add_input(sums, width, weights + i * width, inputs[i]);
        }
        weights += batch * width;
        inputs += batch;
    } while (inputs != end);
}

HVT_INLINE int32_t scaled_q13(int32_t sum, const int32_t *unit) {
    return hvt_multiply_high(sum, unit[SCALE_Q34]) + unit[BIAS_Q13];
}

/* The biases hold half a step, which makes the shift round to the nearest. */
HVT_INLINE uint16_t relu_q11(int32_t sum, const int32_t *unit) {
    int32_t value = scaled_q13(sum, unit) >> 2;
    if (HVT_RARELY(value > HVT_WINGBEAT_LIMIT_Q11)) {
        value = HVT_WINGBEAT_LIMIT_Q11;
        HVT_OPAQUE(value);
    }
    return (uint16_t)hvt_max(value, 0);
}

static void clear(uint16_t *values, size_t count) {
    for (size_t i = 0; i < count; i++) {
        values[i] = 0;
    }
}

static uint16_t *summary_of(hvt_wingbeat_totals *totals, size_t pitch) {
    return totals->summaries_q11 + (pitch + 1) * HVT_SUMMARY_WIDTH;
}

void hvt_wingbeat_network_start(hvt_wingbeat_totals *totals, const hvt_wingbeat_maps *steady) {
    clear(totals->summaries_q11, HVT_LENGTH(totals->summaries_q11));
    for (size_t which = 0; which < 2; which++) {
        uint16_t *const rows = totals->harmonics_q11[which];
        clear(rows, HVT_HARMONICS_WIDTH);
        clear(rows + (HVT_PADDED_PITCHES - 1) * HVT_HARMONICS_WIDTH, HVT_HARMONICS_WIDTH);
    }
    for (size_t i = 0; i < HVT_LENGTH(totals->motion_sums_q11); i++) {
        totals->motion_sums_q11[i] = 0;
    }
    for (size_t pitch = 0; pitch < HVT_PITCH_COUNT; pitch++) {
        int32_t sums[HVT_STEADY_WIDTH] = {0};
        for (size_t i = 0; i < STEADY_READINGS; i++) {
            add_input(sums, HVT_STEADY_WIDTH, hvt_steady_weights[i],
                      steady->values_q11[pitch + hvt_harmonic_places[i]]);
        }
        HVT_UNROLL(MAX_WIDTH)
        for (size_t unit = 0; unit < HVT_STEADY_WIDTH; unit++) {
            summary_of(totals, pitch)[STEADY + unit] = relu_q11(sums[unit], hvt_steady_units[unit]);
        }
    }
}

HVT_NOINLINE void read_harmonics(const uint16_t *maps_q11, uint16_t *outputs_q11) {
    for (const uint16_t *end = maps_q11 + HVT_PITCH_COUNT; maps_q11 != end; maps_q11++) {
        const int8_t (*weights)[HVT_HARMONICS_WIDTH] = hvt_harmonics_weights;
        const int32_t (*units)[2] = hvt_harmonics_units;
        int32_t sums[HVT_HARMONICS_WIDTH] = {0};
        HVT_OPAQUE(weights);
        HVT_OPAQUE(units);
        HVT_UNROLL(32)
        for (size_t i = 0; i < READINGS; i++) {
            add_input(sums, HVT_HARMONICS_WIDTH, weights[i], maps_q11[hvt_harmonic_places[i]]);
        }
        HVT_UNROLL(MAX_WIDTH)
        for (size_t unit = 0; unit < HVT_HARMONICS_WIDTH; unit++) {
            *outputs_q11++ = relu_q11(sums[unit], units[unit]);
        }
    }
}

HVT_NOINLINE void follow_motion(hvt_wingbeat_totals *totals, const uint16_t *earlier_q11,
                                const uint16_t *later_q11) {
    enum { RUN = NEIGHBOURS * HVT_HARMONICS_WIDTH };
    uint16_t *maxima_q11 = summary_of(totals, 0) + MAXIMA;
    uint32_t *sums_q11 = totals->motion_sums_q11;
    for (size_t pitch = 0; pitch < HVT_PITCH_COUNT; pitch++) {
        const int8_t *const weights = (const int8_t *)hvt_motion_weights;
        const int32_t (*units)[2] = hvt_motion_units;
        int32_t sums[HVT_MOTION_WIDTH] = {0};
        add_run(sums, HVT_MOTION_WIDTH, weights, earlier_q11, RUN, HVT_HARMONICS_WIDTH);
        add_run(sums, HVT_MOTION_WIDTH, weights + RUN * HVT_MOTION_WIDTH, later_q11, RUN,
                HVT_HARMONICS_WIDTH);
        HVT_OPAQUE(units);
        HVT_UNROLL(MAX_WIDTH)
        for (size_t unit = 0; unit < HVT_MOTION_WIDTH; unit++) {
            if (scaled_q13(sums[unit], units[unit]) > 0) {
                const uint16_t value_q11 = relu_q11(sums[unit], units[unit]);
                sums_q11[unit] += value_q11;
                if (value_q11 > maxima_q11[unit]) {
                    maxima_q11[unit] = value_q11;
                }
            }
        }
        earlier_q11 += HVT_HARMONICS_WIDTH;
        later_q11 += HVT_HARMONICS_WIDTH;
        maxima_q11 += HVT_SUMMARY_WIDTH;
        sums_q11 += HVT_MOTION_WIDTH;
    }
}

void hvt_wingbeat_network_add(hvt_wingbeat_totals *totals, size_t pair,
                              const hvt_wingbeat_maps *maps) {
    uint16_t *const later_q11 = totals->harmonics_q11[pair % 2];
    read_harmonics(maps->values_q11, later_q11 + HVT_HARMONICS_WIDTH);
    if (pair > 0) {
        follow_motion(totals, totals->harmonics_q11[1 - pair % 2], later_q11);
    }
}

/* Adds `count` inputs to the context layer's sums, from its input `first` on. */
HVT_NOINLINE void add_context(int32_t *totals, int first, const uint16_t *inputs, int count) {
    int32_t sums[HVT_CONTEXT_WIDTH];
    HVT_UNROLL(MAX_WIDTH)
    for (size_t unit = 0; unit < HVT_CONTEXT_WIDTH; unit++) {
        sums[unit] = totals[unit];
    }
    add_run(sums, HVT_CONTEXT_WIDTH,
            (const int8_t *)hvt_context_weights + first * HVT_CONTEXT_WIDTH, inputs, count, 1);
    HVT_UNROLL(MAX_WIDTH)
    for (size_t unit = 0; unit < HVT_CONTEXT_WIDTH; unit++) {
        totals[unit] = sums[unit];
    }
}

/* The summaries' mean and maximum over all pitches add the same to each pitch's sums. */
static void add_overall(hvt_wingbeat_totals *totals, int32_t *sums) {
    uint16_t overall_q11[2 * HVT_SUMMARY_WIDTH];
    for (size_t i = 0; i < HVT_SUMMARY_WIDTH; i++) {
        int32_t sum_q11 = HVT_PITCH_COUNT / 2, most_q11 = 0;
        for (size_t pitch = 0; pitch < HVT_PITCH_COUNT; pitch++) {
            sum_q11 += summary_of(totals, pitch)[i];
            most_q11 = hvt_max(most_q11, summary_of(totals, pitch)[i]);
        }
        overall_q11[i] = (uint16_t)(sum_q11 / HVT_PITCH_COUNT);
        overall_q11[HVT_SUMMARY_WIDTH + i] = (uint16_t)most_q11;
    }
    add_context(sums, NEIGHBOURS * HVT_SUMMARY_WIDTH, overall_q11, 2 * HVT_SUMMARY_WIDTH);
}

void hvt_wingbeat_network_finish(hvt_wingbeat_totals *totals, hvt_wingbeat_row_q15 *profile) {
    const uint32_t *sum_q11 = totals->motion_sums_q11;
    for (size_t pitch = 0; pitch < HVT_PITCH_COUNT; pitch++) {
        for (size_t unit = 0; unit < HVT_MOTION_WIDTH; unit++) {
            summary_of(totals, pitch)[MEANS + unit] = (uint16_t)((*sum_q11++ + STEPS / 2) / STEPS);
        }
    }
    int32_t shared[HVT_CONTEXT_WIDTH] = {0};
    add_overall(totals, shared);
    for (size_t pitch = 0; pitch < HVT_PITCH_COUNT; pitch++) {
        int32_t sums[HVT_CONTEXT_WIDTH], outputs[HVT_WINGBEAT_OUTPUTS] = {0};
        for (size_t unit = 0; unit < HVT_CONTEXT_WIDTH; unit++) {
            sums[unit] = shared[unit];
        }
        add_context(sums, 0, totals->summaries_q11 + pitch * HVT_SUMMARY_WIDTH,
                    NEIGHBOURS * HVT_SUMMARY_WIDTH);
        add_context(sums, (NEIGHBOURS + 2) * HVT_SUMMARY_WIDTH, hvt_pitch_positions_q11[pitch], 2);
        for (size_t unit = 0; unit < HVT_CONTEXT_WIDTH; unit++) {
            add_input(outputs, HVT_WINGBEAT_OUTPUTS, hvt_output_weights[unit],
                      relu_q11(sums[unit], hvt_context_units[unit]));
        }
        for (size_t output = 0; output < HVT_WINGBEAT_OUTPUTS; output++) {
            const int32_t logit_q16 = 8 * scaled_q13(outputs[output], hvt_output_units[output]);
            profile[output][pitch] = (uint16_t)((hvt_sigmoid_q16(logit_q16) + 1) >> 1);
        }
    }
}

uint32_t hvt_wingbeat_network_checksum(uint32_t crc) {
    static const struct {
        const void *bytes;
        size_t size;
    } tables[] = {
#define TABLE(name) {name, sizeof name}
        TABLE(hvt_harmonic_places), TABLE(hvt_pitch_positions_q11), TABLE(hvt_harmonics_weights),
        TABLE(hvt_harmonics_units), TABLE(hvt_motion_weights),      TABLE(hvt_motion_units),
        TABLE(hvt_steady_weights),  TABLE(hvt_steady_units),        TABLE(hvt_context_weights),
        TABLE(hvt_context_units),   TABLE(hvt_output_weights),      TABLE(hvt_output_units),
    };
    for (size_t i = 0; i < HVT_LENGTH(tables); i++) {
        crc = hvt_crc32(crc, tables[i].bytes, tables[i].size);
    }
    return crc;
}

#endif
