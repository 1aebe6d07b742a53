/* Runs the uplink: shows it the sensor's state, and sets the clock when it has learnt the time.
 * In a project without an uplink, these calls compile to nothing. */
#ifndef HVT_UPLOADS_H
#define HVT_UPLOADS_H

#include "app/hvt_retained.h"

#if HVT_HAS_UPLINK

/* Each does what the call of the same name in hvt_uplink.h does. */
void hvt_uploads_boot(hvt_retained *state, hvt_reset_cause cause);
bool hvt_uploads_is_due(hvt_retained *state, bool attended);
void hvt_uploads_start(hvt_retained *state, bool has_power_to_spare);
bool hvt_uploads_step(hvt_retained *state);
uint8_t hvt_uploads_answer(hvt_retained *state, const hvt_request *request, hvt_reply *reply);

#else

#define hvt_uploads_boot(state, cause) ((void)0)
#define hvt_uploads_is_due(state, attended) ((void)(attended), false)
#define hvt_uploads_start(state, has_power_to_spare) ((void)0)
#define hvt_uploads_step(state) false
#define hvt_uploads_answer(state, request, reply) HVT_OUTCOME_DONE

#endif

#endif
