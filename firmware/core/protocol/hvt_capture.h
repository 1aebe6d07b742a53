/* Holds the microphone's samples until the host has fetched them. A second is recorded only if
 * there is room for all of it, so a slow link gets whole seconds with gaps between them. Each
 * second is followed by one sample of HVT_TAKE_MARK_* flags. */
#ifndef HVT_CAPTURE_H
#define HVT_CAPTURE_H

#include "audio/hvt_microphone.h"
#include "protocol/hvt_framing.h"

void hvt_capture_reset(void);
void hvt_capture_take(const hvt_sound *sound);
uint8_t hvt_capture_answer(const hvt_request *request, hvt_reply *reply);

#endif
