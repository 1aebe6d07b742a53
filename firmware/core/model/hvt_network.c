#include "model/hvt_network.h"

#include "dsp/hvt_fixed.h"

/* Takes its inputs from the first of the two buffers, and returns the one with its outputs. */
static const int32_t *apply_stack(hvt_stack stack, hvt_network_scratch *scratch) {
    for (uint32_t i = 0; i < stack.count; i++) {
        hvt_dense(&stack.layers[i], scratch->values_q16[i % 2], scratch->values_q16[1 - i % 2]);
    }
    return scratch->values_q16[stack.count % 2];
}

static void copy(int32_t *to, const int32_t *from, size_t count) {
    for (size_t i = 0; i < count; i++) {
        to[i] = from[i];
    }
}

static int32_t input_q16(const hvt_model *model, const int32_t *features_q16, size_t feature) {
    int64_t centred_q16 = features_q16[feature] - model->offsets_q16[feature];
    return hvt_saturate(hvt_round_shift(centred_q16 * model->scales_q24[feature], 24),
                        HVT_INPUT_LIMIT_Q16);
}

static uint64_t mean_squared_error_q32(const hvt_model *model, const int32_t *features_q16,
                                       const int32_t *rebuilt_q16) {
    uint64_t sum_q32 = 0;
    for (size_t feature = 0; feature < model->feature_count; feature++) {
        sum_q32 += hvt_square(rebuilt_q16[feature] - input_q16(model, features_q16, feature));
    }
    return hvt_fraction_of(sum_q32, UINT32_MAX / model->feature_count);
}

static uint32_t output_with(const hvt_model *model, hvt_role role) {
    uint32_t output = 0;
    while (model->roles[output] != role) {
        output++;
    }
    return output;
}

static uint32_t winner(const hvt_model *model, uint64_t error_q32, const int32_t *scores_q16) {
    const bool unfamiliar = error_q32 > model->threshold_q32;
    if (model->head.count == 0) {
        return output_with(model, unfamiliar ? HVT_ROLE_DRONE : HVT_ROLE_WORKER);
    }
    if (unfamiliar) {
        return output_with(model, HVT_ROLE_BACKGROUND);
    }
    uint32_t best = 0;
    for (uint32_t output = 1; output < model->class_count; output++) {
        if (scores_q16[output] > scores_q16[best]) {
            best = output;
        }
    }
    return best;
}

uint32_t hvt_network_decide(const hvt_model *model, const int32_t *features_q16,
                            hvt_network_scratch *scratch, uint64_t *error_q32,
                            int32_t scores_q16[HVT_MAX_CLASSES]) {
    int32_t *const inputs_q16 = scratch->values_q16[0];
    const size_t code_width = model->decoder.layers[0].inputs;
    for (size_t feature = 0; feature < model->feature_count; feature++) {
        inputs_q16[feature] = input_q16(model, features_q16, feature);
    }
    copy(scratch->code_q16, apply_stack(model->encoder, scratch), code_width);

    copy(inputs_q16, scratch->code_q16, code_width);
    const int32_t *const head_q16 = apply_stack(model->head, scratch);
    for (size_t output = 0; output < HVT_MAX_CLASSES; output++) {
        const bool scored = model->head.count > 0 && output < model->class_count;
        scores_q16[output] = scored ? head_q16[output] : 0;
    }

    copy(inputs_q16, scratch->code_q16, code_width);
    *error_q32 = mean_squared_error_q32(model, features_q16, apply_stack(model->decoder, scratch));
    return winner(model, *error_q32, scores_q16);
}
