#include "dsp/hvt_dense.h"

#include "dsp/hvt_crc.h"
#include "dsp/hvt_fixed.h"
#include "generated/hvt_dense_tables.h"

/* While the sizes of a layer's inputs add up to less than this, its sums fit 32 bits. */
#define INPUT_BUDGET (INT32_MAX / 128 - HVT_MAX_WIDTH)

#define ONE_Q16 (1 << 16)
#define SIGMOID_STEP_BITS 12

/* So many rows are summed together, so that each input is loaded once for all of them. */
#define ROWS 4
#define COLUMNS 4

int32_t hvt_sigmoid_q16(int32_t sum_q16) {
    int32_t size_q16 = sum_q16 < 0 ? -sum_q16 : sum_q16;
    size_t step = (size_t)size_q16 >> SIGMOID_STEP_BITS;
    int32_t tail_q16 = 0;
    if (step + 1 < HVT_LENGTH(hvt_sigmoid_tail_q16)) {
        int32_t rise_q16 = hvt_sigmoid_tail_q16[step + 1] - hvt_sigmoid_tail_q16[step];
        int32_t part = rise_q16 * (size_q16 % (1 << SIGMOID_STEP_BITS));
        tail_q16 = hvt_sigmoid_tail_q16[step] + (int32_t)hvt_round_shift(part, SIGMOID_STEP_BITS);
    }
    return sum_q16 < 0 ? tail_q16 : ONE_Q16 - tail_q16;
}

/* Returns how many bits the values lost. Ordinary inputs lose none. */
static int shift_to_fit(int32_t *values_q16, size_t count) {
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += (uint32_t)hvt_max(values_q16[i], -values_q16[i]);
    }
    int shift = 0;
    for (; size > INPUT_BUDGET; size /= 2) {
        shift++;
    }
    for (size_t i = 0; shift > 0 && i < count; i++) {
        values_q16[i] = (values_q16[i] + (1 << shift >> 1)) >> shift;
    }
    return shift;
}

HVT_INLINE void add_columns(int32_t sums[ROWS], const int8_t *rows[ROWS], const int32_t *inputs,
                            int columns) {
    HVT_UNROLL(COLUMNS)
    for (int column = 0; column < columns; column++) {
        const int32_t input = inputs[column];
        /* Half of what a ReLU gives is zero. */
        if (input != 0) {
            HVT_UNROLL(ROWS)
            for (int row = 0; row < ROWS; row++) {
                sums[row] += rows[row][column] * input;
            }
        }
    }
    HVT_UNROLL(ROWS)
    for (int row = 0; row < ROWS; row++) {
        rows[row] += columns;
    }
}

/* Rows past the layer's last are summed as copies of it, and left unused. */
HVT_NOINLINE void sum_rows(const hvt_layer *layer, int first, const int32_t *inputs,
                           int32_t out[ROWS]) {
    const int32_t *const end = inputs + layer->inputs;
    const int8_t *rows[ROWS];
    int32_t sums[ROWS] = {0};
    HVT_UNROLL(ROWS)
    for (int row = 0; row < ROWS; row++) {
        rows[row] = layer->weights + hvt_min(first + row, layer->outputs - 1) * layer->inputs;
    }
    for (const int32_t *last = end - layer->inputs % COLUMNS; inputs != last; inputs += COLUMNS) {
        add_columns(sums, rows, inputs, COLUMNS);
    }
    for (; inputs != end; inputs++) {
        add_columns(sums, rows, inputs, 1);
    }
    HVT_UNROLL(ROWS)
    for (int row = 0; row < ROWS; row++) {
        out[row] = sums[row];
    }
}

static int32_t activate_q16(hvt_activation activation, int32_t sum_q16) {
    if (activation == HVT_SIGMOID) {
        return hvt_sigmoid_q16(sum_q16);
    }
    return activation == HVT_RELU ? hvt_max(sum_q16, 0) : sum_q16;
}

void hvt_dense(const hvt_layer *layer, int32_t *inputs_q16, int32_t *outputs_q16) {
    const int shift = shift_to_fit(inputs_q16, layer->inputs);
    int32_t sums[ROWS];
    for (int unit = 0; unit < layer->outputs; unit++) {
        if (unit % ROWS == 0) {
            sum_rows(layer, unit, inputs_q16, sums);
        }
        const int64_t product = (int64_t)sums[unit % ROWS] * layer->scales_q31[unit];
        /* A constant shift of 64 bits is far cheaper than a variable one. */
        const int64_t scaled_q16 =
            shift == 0 ? hvt_round_shift(product, 31) : hvt_round_shift(product, 31 - shift);
        outputs_q16[unit] =
            activate_q16(layer->activation, hvt_saturate(scaled_q16 + layer->biases_q16[unit],
                                                         HVT_ACTIVATION_LIMIT_Q16));
    }
}

uint32_t hvt_layer_checksum(uint32_t crc, const hvt_layer *layer) {
    const int32_t shape[] = {layer->inputs, layer->outputs, (int32_t)layer->activation};
    crc = hvt_crc32(crc, shape, sizeof shape);
    crc = hvt_crc32(crc, layer->weights, (size_t)layer->inputs * layer->outputs);
    crc = hvt_crc32(crc, layer->scales_q31, layer->outputs * sizeof(int32_t));
    return hvt_crc32(crc, layer->biases_q16, layer->outputs * sizeof(int32_t));
}

uint32_t hvt_dense_checksum(uint32_t crc) {
    static const int32_t constants[] = {HVT_LIMITS_CONSTANTS};
    crc = hvt_crc32(crc, constants, sizeof constants);
    return hvt_crc32(crc, hvt_sigmoid_tail_q16, sizeof hvt_sigmoid_tail_q16);
}
