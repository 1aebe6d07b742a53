#include "model/hvt_network.h"

#include "dsp/hvt_crc.h"
#include "dsp/hvt_fixed.h"
#include "generated/hvt_network_tables.h"

/* While a layer's inputs add up to less than this in size, its sums fit 32 bits. */
#define INPUT_BUDGET (INT32_MAX / 128 - HVT_WIDEST_LAYER)

#define ONE_Q16 (1 << 16)
#define SIGMOID_STEP_BITS 12

#if HVT_USES_SIGMOID
static int32_t sigmoid_q16(int32_t sum_q16) {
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
#endif

static int32_t activate_q16(hvt_activation activation, int32_t sum_q16) {
#if HVT_USES_SIGMOID
    if (activation == HVT_SIGMOID) {
        return sigmoid_q16(sum_q16);
    }
#endif
    return activation == HVT_RELU ? hvt_max(sum_q16, 0) : sum_q16;
}

/* Ordinary inputs need no shift, and keep all their bits. */
static int shift_to_fit(const int32_t *values_q16, size_t count) {
    uint64_t size = 0;
    for (size_t i = 0; i < count; i++) {
        size += (uint32_t)hvt_max(values_q16[i], -values_q16[i]);
    }
    int shift = 0;
    for (; size > INPUT_BUDGET; size /= 2) {
        shift++;
    }
    return shift;
}

static void apply_layer(const hvt_layer *layer, int32_t values_q16[HVT_WIDEST_LAYER]) {
    int32_t inputs[HVT_WIDEST_LAYER];
    size_t count = layer->inputs;
    int shift = shift_to_fit(values_q16, count);
    for (size_t i = 0; i < count; i++) {
        inputs[i] = (values_q16[i] + (1 << shift >> 1)) >> shift;
    }
    for (size_t unit = 0; unit < layer->outputs; unit++) {
        const int8_t *weights = layer->weights + unit * count;
        int32_t sum = 0;
        HVT_UNROLL(8)
        for (size_t i = 0; i < count; i++) {
            sum += weights[i] * inputs[i];
        }
        int64_t sum_q16 = hvt_round_shift((int64_t)sum * layer->scales_q31[unit], 31 - shift) +
                          layer->biases_q16[unit];
        values_q16[unit] =
            activate_q16(layer->activation, hvt_saturate(sum_q16, HVT_ACTIVATION_LIMIT_Q16));
    }
}

static void apply_layers(const hvt_layer *layers, size_t count, int32_t *values_q16) {
    for (size_t i = 0; i < count; i++) {
        apply_layer(&layers[i], values_q16);
    }
}

static int32_t input_q16(const hvt_decision *decision, size_t feature) {
    int64_t centred_q16 = decision->features_q16[feature] - hvt_feature_offsets_q16[feature];
    return hvt_saturate(hvt_round_shift(centred_q16 * hvt_feature_scales_q24[feature], 24),
                        HVT_INPUT_LIMIT_Q16);
}

static uint64_t mean_squared_error_q32(const hvt_decision *decision, const int32_t *rebuilt_q16) {
    uint64_t sum_q32 = 0;
    for (size_t feature = 0; feature < HVT_FEATURE_COUNT; feature++) {
        sum_q32 += hvt_square(rebuilt_q16[feature] - input_q16(decision, feature));
    }
    return hvt_fraction_of(sum_q32, UINT32_MAX / HVT_FEATURE_COUNT);
}

static hvt_class label_for(const hvt_decision *decision) {
    if (decision->error_q32 > hvt_threshold_q32[0]) {
        return HVT_USES_HEAD ? HVT_OTHER : HVT_DRONE;
    }
    hvt_class best = HVT_WORKER;
    for (int label = 0; label < HVT_CLASS_COUNT; label++) {
        if (decision->scores_q16[label] > decision->scores_q16[best]) {
            best = (hvt_class)label;
        }
    }
    return best;
}

void hvt_network_decide(hvt_decision *decision) {
    int32_t values_q16[HVT_WIDEST_LAYER] = {0};
    int32_t code_q16[HVT_WIDEST_LAYER] = {0};
    for (size_t feature = 0; feature < HVT_FEATURE_COUNT; feature++) {
        values_q16[feature] = input_q16(decision, feature);
    }
    apply_layers(hvt_encoder, HVT_LENGTH(hvt_encoder), values_q16);
#if HVT_USES_HEAD
    for (size_t i = 0; i < hvt_head[0].inputs; i++) {
        code_q16[i] = values_q16[i];
    }
    apply_layers(hvt_head, HVT_LENGTH(hvt_head), code_q16);
#endif
    for (size_t label = 0; label < HVT_CLASS_COUNT; label++) {
        decision->scores_q16[label] = code_q16[label];
    }
    apply_layers(hvt_decoder, HVT_LENGTH(hvt_decoder), values_q16);
    decision->error_q32 = mean_squared_error_q32(decision, values_q16);
    decision->label = label_for(decision);
}

static uint32_t layers_checksum(uint32_t crc, const hvt_layer *layers, size_t count) {
    for (const hvt_layer *layer = layers; layer != layers + count; layer++) {
        const int32_t shape[] = {layer->inputs, layer->outputs, (int32_t)layer->activation};
        crc = hvt_crc32(crc, shape, sizeof shape);
        crc = hvt_crc32(crc, layer->weights, (size_t)layer->inputs * layer->outputs);
        crc = hvt_crc32(crc, layer->scales_q31, layer->outputs * sizeof(int32_t));
        crc = hvt_crc32(crc, layer->biases_q16, layer->outputs * sizeof(int32_t));
    }
    return crc;
}

uint32_t hvt_network_error_checksum(uint32_t crc) {
    crc = hvt_crc32(crc, hvt_feature_offsets_q16, sizeof hvt_feature_offsets_q16);
    crc = hvt_crc32(crc, hvt_feature_scales_q24, sizeof hvt_feature_scales_q24);
#if HVT_USES_SIGMOID
    crc = hvt_crc32(crc, hvt_sigmoid_tail_q16, sizeof hvt_sigmoid_tail_q16);
#endif
    crc = layers_checksum(crc, hvt_encoder, HVT_LENGTH(hvt_encoder));
    return layers_checksum(crc, hvt_decoder, HVT_LENGTH(hvt_decoder));
}

uint32_t hvt_network_class_checksum(uint32_t crc) {
    crc = hvt_crc32(crc, hvt_threshold_q32, sizeof hvt_threshold_q32);
#if HVT_USES_HEAD
    crc = layers_checksum(crc, hvt_head, HVT_LENGTH(hvt_head));
#endif
    return crc;
}
