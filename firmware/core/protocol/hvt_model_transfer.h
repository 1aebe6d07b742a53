/* Tells a host which model runs, and takes a new one from it. */
#ifndef HVT_MODEL_TRANSFER_H
#define HVT_MODEL_TRANSFER_H

#include "protocol/hvt_framing.h"

void hvt_model_transfer_reset(void);

/* Answers MODEL_INFO. */
uint8_t hvt_model_describe(hvt_reply *reply);

/* Answers MODEL_DATA and MODEL_COMMIT. The microphone must be off, with no clip under way. */
uint8_t hvt_model_transfer_answer(const hvt_request *request, hvt_reply *reply);

#endif
