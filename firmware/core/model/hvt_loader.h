/* Makes an hvt_model of the binary form that hivetone.model.binary writes. */
#ifndef HVT_LOADER_H
#define HVT_LOADER_H

#include <stddef.h>

#include "model/hvt_model.h"

typedef enum {
    HVT_LOAD_DONE,
    HVT_LOAD_DAMAGED,         /* no model, or one that is cut short or fails its CRC */
    HVT_LOAD_OTHER_FORMAT,    /* from a release whose tables mean something else */
    HVT_LOAD_OTHER_FRONT_END, /* it needs tables that were not compiled in */
    HVT_LOAD_OUT_OF_RANGE     /* it is whole, but a size, index or value is not allowed */
} hvt_load_status;

/* `model` points into `layers`, so this must not be copied or moved once it is loaded. */
typedef struct {
    hvt_model model;
    hvt_layer layers[3 * HVT_MAX_LAYERS];
} hvt_loaded_model;

/* Checks every size, index and range, so that no content can make the classifier misbehave. Reads
 * at most `size` bytes, which may be more than the model takes. The bytes must be aligned to 4 and
 * outlive the model, for its tables are not copied. After a failure `loaded` is not to be used. */
hvt_load_status hvt_model_load(hvt_loaded_model *loaded, const void *bytes, size_t size);

#endif
