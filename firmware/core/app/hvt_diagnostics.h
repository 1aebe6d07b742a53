/* What a host asks in order to test the board: its flash, one short sleep, and the core dump. */
#ifndef HVT_DIAGNOSTICS_H
#define HVT_DIAGNOSTICS_H

#include "app/hvt_retained.h"
#include "protocol/hvt_framing.h"

/* Call it after hvt_retained_boot. True if this boot ends a nap, after which the host returns. */
bool hvt_diagnostics_boot(hvt_retained *state, hvt_reset_cause cause);

/* The length of the nap that a host has asked for, or 0. It is to begin once the host has left. */
uint32_t hvt_diagnostics_nap_ms(void);

/* Answers READ_CORE_DUMP, TEST_FLASH and NAP. The microphone must be off. */
uint8_t hvt_diagnostics_answer(hvt_retained *state, const hvt_request *request, hvt_reply *reply);

#endif
