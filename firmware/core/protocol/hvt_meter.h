/* Measures the microphone's raw signal for the host, which judges it. */
#ifndef HVT_METER_H
#define HVT_METER_H

#include "audio/hvt_microphone.h"
#include "protocol/hvt_framing.h"

void hvt_meter_reset(void);
void hvt_meter_take(const hvt_sound *sound);
uint8_t hvt_meter_answer(const hvt_request *request, hvt_reply *reply);

#endif
