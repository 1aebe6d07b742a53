#include "model/hvt_checksums.h"

#include "dsp/hvt_crc.h"
#include "dsp/hvt_mel.h"
#include "dsp/hvt_wingbeat.h"

uint32_t hvt_bands_checksum(void) {
    static const int32_t constants[] = {HVT_BANDS_CONSTANTS};
    return hvt_mel_checksum(hvt_fft_checksum(hvt_crc32(0, constants, sizeof constants)));
}

static uint32_t add_words(uint32_t crc, const int32_t *words, size_t count) {
    return hvt_crc32(crc, words, count * sizeof *words);
}

static uint32_t add_stack(uint32_t crc, hvt_stack stack) {
    for (uint32_t i = 0; i < stack.count; i++) {
        crc = hvt_layer_checksum(crc, &stack.layers[i]);
    }
    return crc;
}

static uint32_t features_checksum(const hvt_model *model) {
    uint32_t crc = hvt_crc32(0, &model->worker_hz_q4, sizeof model->worker_hz_q4);
    crc = hvt_crc32(crc, model->features,
                    model->feature_count * HVT_FEATURE_COLUMNS * sizeof *model->features);
    crc = add_words(crc, model->dct_rows_q31, model->dct_row_count * HVT_HALF_ROW);
    return add_words(crc, model->delta_weights_q31,
                     model->delta_weights_q31 ? HVT_DELTA_COUNT * HVT_FRAME_COUNT : 0);
}

static uint32_t error_checksum(const hvt_model *model) {
    uint32_t crc = add_words(hvt_dense_checksum(0), model->offsets_q16, model->feature_count);
    crc = add_words(crc, model->scales_q24, model->feature_count);
    return add_stack(add_stack(crc, model->encoder), model->decoder);
}

static uint32_t class_checksum(const hvt_model *model) {
    uint32_t crc = hvt_crc32(0, &model->threshold_q32, sizeof model->threshold_q32);
    crc = hvt_crc32(crc, model->roles, model->class_count);
    crc = hvt_crc32(crc, model->names, model->class_count * HVT_CLASS_NAME_BYTES);
    return add_stack(crc, model->head);
}

uint32_t hvt_stage_checksum(const hvt_model *model, hvt_stage stage) {
    switch (stage) {
    case HVT_STAGE_BANDS:
        return hvt_bands_checksum();
    case HVT_STAGE_WINGBEAT:
#if HVT_HAS_WINGBEAT
        return hvt_wingbeat_checksum();
#else
        return 0;
#endif
    case HVT_STAGE_FEATURES:
        return features_checksum(model);
    case HVT_STAGE_ERROR:
        return error_checksum(model);
    default:
        return class_checksum(model);
    }
}
