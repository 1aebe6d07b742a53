/* Features to a class: the autoencoder, its threshold, and the head if the model has one. */
#ifndef HVT_NETWORK_H
#define HVT_NETWORK_H

#include <stdint.h>

#include "model/hvt_classifier.h"

typedef enum { HVT_LINEAR, HVT_RELU, HVT_SIGMOID } hvt_activation;

/* output = activation(weights . input * scale + bias), with one row of weights for each output. */
typedef struct {
    const int8_t *weights;
    const int32_t *scales_q31;
    const int32_t *biases_q16;
    uint16_t inputs;
    uint16_t outputs;
    hvt_activation activation;
} hvt_layer;

/* Fills in the decision's error, scores and label from its features. */
void hvt_network_decide(hvt_decision *decision);

uint32_t hvt_network_error_checksum(uint32_t crc);
uint32_t hvt_network_class_checksum(uint32_t crc);

#endif
