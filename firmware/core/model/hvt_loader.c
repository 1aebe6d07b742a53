#include "model/hvt_loader.h"

#include <stdbool.h>

#include "dsp/hvt_crc.h"
#include "dsp/hvt_fixed.h"
#include "dsp/hvt_wingbeat.h"

#define MAGIC 0x4D545648u /* "HVTM" */

/* The words that every version of the format starts with, and then those of this one. */
enum { START_MAGIC, START_FORMAT, START_SIZE, START_CRC, START_WORDS };
enum {
    ID_LOW,
    ID_HIGH,
    THRESHOLD_LOW,
    THRESHOLD_HIGH,
    FRONT_END_ID,
    WINGBEAT_ID, /* 0 in a model without wingbeat features */
    WORKER_HZ_Q4,
    CLASS_COUNT,
    FEATURE_COUNT,
    DCT_ROW_COUNT,
    DELTA_ROW_COUNT,
    ENCODER_LAYERS,
    DECODER_LAYERS,
    HEAD_LAYERS,
    HEADER_WORDS
};
enum { LAYER_INPUTS, LAYER_OUTPUTS, LAYER_ACTIVATION, LAYER_WORDS };

typedef struct {
    const uint32_t *next;
    size_t words_left;
} reader;

/* Returns the next table, or NULL if it would run past the end. */
static const void *take(reader *from, size_t bytes) {
    const size_t words = (bytes + 3) / 4;
    if (words > from->words_left) {
        return NULL;
    }
    const uint32_t *const table = from->next;
    from->next += words;
    from->words_left -= words;
    return table;
}

/* The same for words, and NULL too if one of them is out of range. */
static const int32_t *take_within(reader *from, size_t count, int32_t lowest, int32_t highest) {
    const int32_t *const values = take(from, count * sizeof *values);
    for (size_t i = 0; values && i < count; i++) {
        if (values[i] < lowest || values[i] > highest) {
            return NULL;
        }
    }
    return values;
}

static bool is_within(int64_t value, int64_t lowest, int64_t highest) {
    return value >= lowest && value <= highest;
}

/* Whether the sizes of each row's values add up to no more than `limit`. */
static bool rows_are_small(const int32_t *values, size_t rows, size_t columns, uint64_t limit) {
    for (size_t row = 0; row < rows; row++) {
        uint64_t sum = 0;
        for (size_t column = 0; column < columns; column++, values++) {
            sum += *values < 0 ? -(uint32_t)*values : (uint32_t)*values;
        }
        if (sum > limit) {
            return false;
        }
    }
    return true;
}

/* Some bytes that are no control characters, and then zeros. */
static bool is_name(const char *name) {
    size_t length = 0;
    while (length < HVT_MAX_NAME_BYTES && (uint8_t)name[length] >= ' ' && name[length] != 0x7F) {
        length++;
    }
    for (size_t i = length; i < HVT_CLASS_NAME_BYTES; i++) {
        if (name[i] != 0) {
            return false;
        }
    }
    return length > 0;
}

static bool load_classes(hvt_model *model, reader *from) {
    uint32_t seen[HVT_ROLE_OWN + 1] = {0};
    model->roles = take(from, model->class_count);
    model->names = take(from, model->class_count * HVT_CLASS_NAME_BYTES);
    if (!model->roles || !model->names) {
        return false;
    }
    for (uint32_t output = 0; output < model->class_count; output++) {
        if (model->roles[output] > HVT_ROLE_OWN || !is_name(hvt_class_name(model, output))) {
            return false;
        }
        seen[model->roles[output]]++;
    }
    return seen[HVT_ROLE_WORKER] == 1 && seen[HVT_ROLE_DRONE] == 1 &&
           seen[HVT_ROLE_BACKGROUND] == 1;
}

static bool is_feature(const hvt_model *model, const int16_t *feature) {
    const int source = feature[HVT_FEATURE_SOURCE];
#if HVT_HAS_WINGBEAT
    if (source == HVT_FROM_LOWEST_PITCH || source == HVT_FROM_WORKERS_PITCH) {
        return is_within(feature[HVT_FEATURE_OUTPUT], 0, HVT_WINGBEAT_OUTPUTS - 1) &&
               is_within(feature[HVT_FEATURE_STEP], 1 - HVT_PITCH_COUNT, HVT_PITCH_COUNT - 1);
    }
#endif
    if ((source == HVT_DELTA || source == HVT_DELTA2) && !model->delta_weights_q31) {
        return false;
    }
    return is_within(source, 0, HVT_POOLING_COUNT - 1) &&
           is_within(feature[HVT_FEATURE_COEFFICIENT], 0, HVT_BAND_COUNT - 1) &&
           is_within(feature[HVT_FEATURE_DCT_ROW], 0, (int64_t)model->dct_row_count - 1);
}

static bool load_features(hvt_model *model, reader *from, uint32_t delta_rows) {
    model->features = take(from, model->feature_count * HVT_FEATURE_COLUMNS * sizeof(int16_t));
    model->dct_rows_q31 = take(from, model->dct_row_count * HVT_HALF_ROW * sizeof(int32_t));
    const int32_t *const deltas_q31 = take(from, delta_rows * HVT_FRAME_COUNT * sizeof(int32_t));
    model->delta_weights_q31 = delta_rows > 0 ? deltas_q31 : NULL;
    /* These bounds keep the sums of hvt_mfcc in 32 bits. Half a row of the DCT of 64 bands adds up
     * to 4 at most, and a delta's weights to a third. */
    if (!model->features || !model->dct_rows_q31 || !deltas_q31 ||
        !rows_are_small(model->dct_rows_q31, model->dct_row_count, HVT_HALF_ROW, 9ull << 30) ||
        !rows_are_small(deltas_q31, delta_rows, HVT_FRAME_COUNT, 1ull << 31)) {
        return false;
    }
    for (size_t i = 0; i < model->feature_count; i++) {
        if (!is_feature(model, model->features + i * HVT_FEATURE_COLUMNS)) {
            return false;
        }
    }
    model->offsets_q16 =
        take_within(from, model->feature_count, -HVT_OFFSET_LIMIT_Q16, HVT_OFFSET_LIMIT_Q16);
    model->scales_q24 = take_within(from, model->feature_count, 0, HVT_SCALE_LIMIT_Q24);
    return model->offsets_q16 && model->scales_q24;
}

/* Returns the width that the layers give for `width` inputs, or 0 if they are unusable. */
static uint32_t load_layers(hvt_layer *layers, uint32_t count, reader *from, uint32_t width) {
    for (hvt_layer *layer = layers; width > 0 && layer != layers + count; layer++) {
        const uint32_t *const shape = take(from, LAYER_WORDS * sizeof *shape);
        if (!shape || shape[LAYER_INPUTS] != width ||
            !is_within(shape[LAYER_OUTPUTS], 1, HVT_MAX_WIDTH) ||
            shape[LAYER_ACTIVATION] >= HVT_ACTIVATION_COUNT) {
            return 0;
        }
        layer->inputs = (uint16_t)width;
        layer->outputs = (uint16_t)shape[LAYER_OUTPUTS];
        layer->activation = (hvt_activation)shape[LAYER_ACTIVATION];
        layer->weights = take(from, (size_t)layer->inputs * layer->outputs);
        layer->scales_q31 = take_within(from, layer->outputs, 0, INT32_MAX);
        layer->biases_q16 =
            take_within(from, layer->outputs, -HVT_ACTIVATION_LIMIT_Q16, HVT_ACTIVATION_LIMIT_Q16);
        width = layer->weights && layer->scales_q31 && layer->biases_q16 ? layer->outputs : 0;
    }
    return width;
}

static bool load_network(hvt_loaded_model *loaded, reader *from, const uint32_t *header) {
    hvt_model *const model = &loaded->model;
    hvt_layer *const encoder = loaded->layers;
    hvt_layer *const decoder = encoder + header[ENCODER_LAYERS];
    hvt_layer *const head = decoder + header[DECODER_LAYERS];
    model->encoder = (hvt_stack){encoder, header[ENCODER_LAYERS]};
    model->decoder = (hvt_stack){decoder, header[DECODER_LAYERS]};
    model->head = (hvt_stack){head, header[HEAD_LAYERS]};
    const uint32_t code_width =
        load_layers(encoder, model->encoder.count, from, model->feature_count);
    if (load_layers(decoder, model->decoder.count, from, code_width) != model->feature_count) {
        return false;
    }
    return model->head.count > 0
               ? load_layers(head, model->head.count, from, code_width) == model->class_count
               : model->class_count == HVT_CLASS_COUNT;
}

/* These come first, since every size that follows is a product of them. */
static bool counts_are_allowed(const uint32_t *header) {
    return header[WORKER_HZ_Q4] > 0 && header[WORKER_HZ_Q4] <= UINT16_MAX &&
           is_within(header[CLASS_COUNT], HVT_CLASS_COUNT, HVT_MAX_CLASSES) &&
           is_within(header[FEATURE_COUNT], 1, HVT_MAX_WIDTH) &&
           header[DCT_ROW_COUNT] <= HVT_BAND_COUNT &&
           (header[DELTA_ROW_COUNT] == 0 || header[DELTA_ROW_COUNT] == HVT_DELTA_COUNT) &&
           is_within(header[ENCODER_LAYERS], 1, HVT_MAX_LAYERS) &&
           is_within(header[DECODER_LAYERS], 1, HVT_MAX_LAYERS) &&
           header[HEAD_LAYERS] <= HVT_MAX_LAYERS;
}

static hvt_load_status load_body(hvt_loaded_model *loaded, reader from) {
    hvt_model *const model = &loaded->model;
    const uint32_t *const header = take(&from, HEADER_WORDS * sizeof *header);
    if (!header) {
        return HVT_LOAD_OUT_OF_RANGE;
    }
    if (header[FRONT_END_ID] != HVT_FRONT_END_ID ||
        (header[WINGBEAT_ID] != 0 && header[WINGBEAT_ID] != HVT_WINGBEAT_ID)) {
        return HVT_LOAD_OTHER_FRONT_END;
    }
    model->id = (uint64_t)header[ID_HIGH] << 32 | header[ID_LOW];
    model->threshold_q32 = (uint64_t)header[THRESHOLD_HIGH] << 32 | header[THRESHOLD_LOW];
    model->worker_hz_q4 = header[WORKER_HZ_Q4];
    model->class_count = header[CLASS_COUNT];
    model->feature_count = header[FEATURE_COUNT];
    model->dct_row_count = header[DCT_ROW_COUNT];
    const bool usable = counts_are_allowed(header) && load_classes(model, &from) &&
                        load_features(model, &from, header[DELTA_ROW_COUNT]) &&
                        load_network(loaded, &from, header) && from.words_left == 0;
    return usable ? HVT_LOAD_DONE : HVT_LOAD_OUT_OF_RANGE;
}

hvt_load_status hvt_model_load(hvt_loaded_model *loaded, const void *bytes, size_t size) {
    if ((uintptr_t)bytes % sizeof(uint32_t) != 0 || size < START_WORDS * sizeof(uint32_t)) {
        return HVT_LOAD_DAMAGED;
    }
    const uint32_t *const start = bytes;
    const size_t words = start[START_SIZE] / sizeof *start;
    if (start[START_MAGIC] != MAGIC || start[START_SIZE] > size ||
        start[START_SIZE] % sizeof *start != 0 || words < START_WORDS) {
        return HVT_LOAD_DAMAGED;
    }
    const reader body = {start + START_WORDS, words - START_WORDS};
    if (hvt_crc32(0, body.next, body.words_left * sizeof *start) != start[START_CRC]) {
        return HVT_LOAD_DAMAGED;
    }
    return start[START_FORMAT] == HVT_TABLE_FORMAT ? load_body(loaded, body)
                                                   : HVT_LOAD_OTHER_FORMAT;
}
