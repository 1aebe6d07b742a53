/* A dense layer of a neural network, with 8-bit weights and Q16 values. */
#ifndef HVT_DENSE_H
#define HVT_DENSE_H

#include <stddef.h>
#include <stdint.h>

#include "generated/hvt_front_end.h"

typedef enum { HVT_LINEAR, HVT_RELU, HVT_SIGMOID, HVT_ACTIVATION_COUNT } hvt_activation;

/* output = activation(weights . input * scale + bias), with one row of weights for each output. */
typedef struct {
    const int8_t *weights;
    const int32_t *scales_q31;
    const int32_t *biases_q16;
    uint16_t inputs; /* 1 to HVT_MAX_WIDTH, as are the outputs */
    uint16_t outputs;
    hvt_activation activation;
} hvt_layer;

/* Inputs and outputs are at most HVT_ACTIVATION_LIMIT_Q16 in size, and must not overlap. Very large
 * inputs are rounded in place, so that a caller can use them only once. */
void hvt_dense(const hvt_layer *layer, int32_t *inputs_q16, int32_t *outputs_q16);

int32_t hvt_sigmoid_q16(int32_t sum_q16);

/* These continue `crc` over a layer, and over what every layer computes with. */
uint32_t hvt_layer_checksum(uint32_t crc, const hvt_layer *layer);
uint32_t hvt_dense_checksum(uint32_t crc);

#endif
