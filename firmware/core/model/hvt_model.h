/* A trained model, as data. It only points to its tables, which must outlive it. Nothing writes to
 * a model, so any number of classifiers may share one. */
#ifndef HVT_MODEL_H
#define HVT_MODEL_H

#include <stdint.h>

#include "dsp/hvt_dense.h"
#include "dsp/hvt_mfcc.h"

/* The classes that every model has. They are the log's three counts, in its order. */
typedef enum { HVT_WORKER, HVT_DRONE, HVT_OTHER, HVT_CLASS_COUNT } hvt_class;

/* What an output of a model stands for. Each of the first three occurs exactly once. */
typedef enum { HVT_ROLE_WORKER, HVT_ROLE_DRONE, HVT_ROLE_BACKGROUND, HVT_ROLE_OWN } hvt_role;

/* The columns of a row of `features`. An MFCC's source is its hvt_pooling. */
enum { HVT_FEATURE_SOURCE, HVT_FEATURE_COEFFICIENT, HVT_FEATURE_DCT_ROW, HVT_FEATURE_COLUMNS };

/* A wingbeat feature has one of these sources, and other meanings for the next two columns. */
enum { HVT_FROM_LOWEST_PITCH = HVT_POOLING_COUNT, HVT_FROM_WORKERS_PITCH };
enum { HVT_FEATURE_OUTPUT = HVT_FEATURE_COEFFICIENT, HVT_FEATURE_STEP };

/* Layers that run one after another. */
typedef struct {
    const hvt_layer *layers;
    uint32_t count;
} hvt_stack;

typedef struct {
    uint64_t id;
    uint64_t threshold_q32; /* on the autoencoder's mean squared error */
    uint32_t worker_hz_q4;  /* the workers' pitch until the hive's own is known */

    uint32_t class_count;
    const uint8_t *roles; /* an hvt_role for each class */
    const char *names;    /* HVT_CLASS_NAME_BYTES for each class: UTF-8, and then zeros */

    uint32_t feature_count;
    const int16_t *features; /* HVT_FEATURE_COLUMNS for each */
    uint32_t dct_row_count;
    const int32_t *dct_rows_q31;      /* HVT_HALF_ROW for each coefficient in use */
    const int32_t *delta_weights_q31; /* as hvt_mfcc_start takes them */

    const int32_t *offsets_q16; /* the network takes (feature - offset) * scale */
    const int32_t *scales_q24;
    hvt_stack encoder;
    hvt_stack decoder;
    hvt_stack head; /* with no layers where the error alone decides */
} hvt_model;

/* The model whose tables `hivetone generate` wrote. */
extern const hvt_model hvt_builtin_model;

const char *hvt_class_name(const hvt_model *model, uint32_t output);

/* The name of the user's first, second, ... own class, counting from 0. NULL past the last. */
const char *hvt_own_class_name(const hvt_model *model, int own_index);

#endif
