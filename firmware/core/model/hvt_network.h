/* Features to a class: the autoencoder, its threshold, and the head if the model has one. */
#ifndef HVT_NETWORK_H
#define HVT_NETWORK_H

#include <stdint.h>

#include "model/hvt_model.h"

/* Room for the values between layers. */
typedef struct {
    int32_t values_q16[2][HVT_MAX_WIDTH];
    int32_t code_q16[HVT_MAX_WIDTH];
} hvt_network_scratch;

/* Returns the place of the winning class among the model's. Writes the autoencoder's mean squared
 * error, and the head's scores, with zeros where there is no head or no such class. */
uint32_t hvt_network_decide(const hvt_model *model, const int32_t *features_q16,
                            hvt_network_scratch *scratch, uint64_t *error_q32,
                            int32_t scores_q16[HVT_MAX_CLASSES]);

#endif
