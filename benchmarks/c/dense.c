/* One dense layer by hivetone or by emlearn, on data that the benchmark writes into memory. */
#ifdef EMLEARN

/* No layer here has an activation that needs these. */
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define expf(value) (value)
#define logf(value) (value)
#define tanhf(value) (value)
#include "eml_net.h"

float weights[1 << 16], biases[256], inputs[256], outputs[256];

int layer(int input_count, int output_count, int has_relu) {
#ifdef __riscv_flen
    __asm__ volatile("csrs 0x300, %0" : : "r"(1 << 13) : "memory"); /* switches the FPU on */
#endif
    return eml_net_forward(inputs, input_count, weights, biases,
                           has_relu ? EmlNetActivationRelu : EmlNetActivationIdentity, outputs,
                           output_count);
}

#else

#include "dsp/hvt_dense.h"

int8_t weights[1 << 16];
int32_t scales[256], biases[256], inputs[256], outputs[256];

int layer(int input_count, int output_count, int has_relu) {
    const hvt_layer described = {weights,     scales,       biases,
                                 input_count, output_count, has_relu ? HVT_RELU : HVT_LINEAR};
    hvt_dense(&described, inputs, outputs);
    return 0;
}

#endif
