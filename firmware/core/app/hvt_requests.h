/* Passes each of the host's requests to the part that answers it. The status and the clock are
 * answered here, because they need the retained state. */
#ifndef HVT_REQUESTS_H
#define HVT_REQUESTS_H

#include "app/hvt_retained.h"
#include "audio/hvt_listener.h"
#include "protocol/hvt_framing.h"

void hvt_requests_reset(void);

/* Adds a second to what the status reports. */
void hvt_requests_note(const hvt_second *second);

/* Returns an HVT_OUTCOME_*. The reply starts empty. */
uint8_t hvt_requests_answer(hvt_retained *state, const hvt_request *request, hvt_reply *reply);

#endif
