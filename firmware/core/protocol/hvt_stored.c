#include "protocol/hvt_stored.h"

#include "formats/hvt_settings.h"
#include "storage/hvt_log.h"
#include "storage/hvt_store.h"

uint8_t hvt_stored_get_value(const hvt_request *request, hvt_reply *reply) {
    hvt_value_key asked;
    if (!hvt_request_take(request, &asked, sizeof asked) || asked.key >= HVT_FIRST_SECRET_KEY) {
        return HVT_OUTCOME_MALFORMED;
    }
    reply->size = hvt_store_read(asked.key, reply->payload, sizeof reply->payload);
    return HVT_OUTCOME_DONE;
}

uint8_t hvt_stored_put_value(const hvt_request *request) {
    hvt_value_key asked;
    if (!hvt_request_take(request, &asked, sizeof asked) ||
        (asked.key >= HVT_FIRST_OWN_KEY && asked.key < HVT_FIRST_SECRET_KEY)) {
        return HVT_OUTCOME_MALFORMED;
    }
    return hvt_store_write(asked.key, request->payload + sizeof asked, request->size - sizeof asked)
               ? HVT_OUTCOME_DONE
               : HVT_OUTCOME_FLASH_FAILED;
}

uint8_t hvt_stored_read_log(const hvt_request *request, hvt_reply *reply) {
    hvt_log_span span;
    hvt_record record;
    if (!hvt_request_take(request, &span, sizeof span) ||
        span.count > sizeof reply->payload / sizeof record) {
        return HVT_OUTCOME_MALFORMED;
    }
    for (uint32_t i = 0; i < span.count; i++) {
        const hvt_log_lookup lookup = hvt_log_read(span.first + i, &record);
        if (lookup == HVT_LOG_UNREADABLE) {
            return HVT_OUTCOME_FLASH_FAILED;
        }
        hvt_reply_add(reply, &record, lookup == HVT_LOG_FOUND ? sizeof record : 0);
    }
    return HVT_OUTCOME_DONE;
}
