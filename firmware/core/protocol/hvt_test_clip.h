/* Audio that the host streams in place of the microphone's. It is never counted or logged. */
#ifndef HVT_TEST_CLIP_H
#define HVT_TEST_CLIP_H

#include "protocol/hvt_framing.h"

void hvt_test_clip_reset(void);

/* Each answers its message, and returns an HVT_OUTCOME_*. */
uint8_t hvt_test_clip_audio(const hvt_request *request, hvt_reply *reply);
uint8_t hvt_test_clip_result(const hvt_request *request, hvt_reply *reply);

#endif
