/* The host's requests for what is in flash: values by key, and the log's records. */
#ifndef HVT_STORED_H
#define HVT_STORED_H

#include "protocol/hvt_framing.h"
#include "storage/hvt_log.h"

/* Each answers its message and returns an HVT_OUTCOME_*. The microphone must be off. */
uint8_t hvt_stored_get_value(const hvt_request *request, hvt_reply *reply);
uint8_t hvt_stored_put_value(const hvt_request *request);
uint8_t hvt_stored_read_log(const hvt_log *log, const hvt_request *request, hvt_reply *reply);

#endif
