#include "protocol/hvt_stored.h"

#include "board.h"
#include "formats/hvt_settings.h"
#include "storage/hvt_store.h"

uint8_t hvt_stored_get_value(const hvt_request *request, hvt_reply *reply) {
    hvt_value_key asked;
    if (!hvt_request_take(request, &asked, sizeof asked) || asked.key >= HVT_FIRST_SECRET_KEY) {
        return HVT_OUTCOME_MALFORMED;
    }
    const hvt_lookup lookup =
        hvt_store_read(asked.key, reply->payload, sizeof reply->payload, &reply->size);
    return lookup == HVT_UNREADABLE ? HVT_OUTCOME_FLASH_FAILED : HVT_OUTCOME_DONE;
}

/* A crash during an upload may have left a password on a stack, and so in the core dump. */
static bool erase_core_dump(void) {
    for (uint32_t at = 0; at < hvt_board_flash_size(HVT_AREA_CORE_DUMP); at += HVT_SECTOR_BYTES) {
        if (!hvt_board_flash_erase(HVT_AREA_CORE_DUMP, at)) {
            return false;
        }
    }
    return true;
}

uint8_t hvt_stored_put_value(const hvt_request *request) {
    hvt_value_key asked;
    if (!hvt_request_take(request, &asked, sizeof asked) ||
        (asked.key >= HVT_FIRST_OWN_KEY && asked.key < HVT_FIRST_SECRET_KEY)) {
        return HVT_OUTCOME_MALFORMED;
    }
    /* Forgetting the network removes every secret, and the first of them takes the dump along. */
    const size_t size = request->size - sizeof asked;
    const bool forgets = asked.key == HVT_FIRST_SECRET_KEY && size == 0;
    return hvt_store_write(asked.key, request->payload + sizeof asked, size) &&
                   (!forgets || erase_core_dump())
               ? HVT_OUTCOME_DONE
               : HVT_OUTCOME_FLASH_FAILED;
}

uint8_t hvt_stored_read_log(const hvt_log *log, const hvt_request *request, hvt_reply *reply) {
    hvt_log_span span;
    hvt_record record;
    if (!hvt_request_take(request, &span, sizeof span) ||
        span.count > sizeof reply->payload / sizeof record) {
        return HVT_OUTCOME_MALFORMED;
    }
    for (uint32_t i = 0; i < span.count; i++) {
        const hvt_lookup lookup = hvt_log_read(log, span.first + i, &record);
        if (lookup == HVT_UNREADABLE) {
            return HVT_OUTCOME_FLASH_FAILED;
        }
        hvt_reply_add(reply, &record, lookup == HVT_FOUND ? sizeof record : 0);
    }
    return HVT_OUTCOME_DONE;
}
