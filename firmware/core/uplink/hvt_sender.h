/* One attempt to get the results out. Each uplink implements this, and a project holds one of them.
 */
#ifndef HVT_SENDER_H
#define HVT_SENDER_H

#include "uplink/hvt_radio.h"
#include "uplink/hvt_uplink.h"

/* Reads its settings. HVT_UPLOAD_DONE, or why no attempt can be made. */
uint8_t hvt_sender_prepare(const hvt_uplink_context *context);

/* Switches the radio on. The cursor's totals are up to date. */
void hvt_sender_start(const hvt_uplink_context *context);

/* HVT_UPLOAD_UNDER_WAY, or how it ended, which is within HVT_UPLOAD_LIMIT_MS. */
uint8_t hvt_sender_step(hvt_uplink_context *context, uint32_t elapsed_ms);

/* How long until the next attempt, after so many failures in a row. */
uint32_t hvt_sender_wait_s(const hvt_uplink_context *context, uint8_t failures);

/* Fills in the fields that are its own, and never a secret. False if the flash is unreadable. */
bool hvt_sender_describe(const hvt_uplink_context *context, hvt_uplink_status *status);

#endif
