#include "protocol/hvt_model_transfer.h"

#include <string.h>

#include "formats/hvt_models.h"
#include "storage/hvt_slots.h"

static enum { NONE, RECEIVING, COMMITTED } progress;
static hvt_model_position needed;
static hvt_model_committed committed;

void hvt_model_transfer_reset(void) {
    progress = NONE;
}

uint8_t hvt_model_describe(hvt_reply *reply) {
    const hvt_model *const model = hvt_current_model();
    const hvt_model_info info = {
        .id_bits = model->id,
        .built_in = model == &hvt_builtin_model,
        .front_end_id = HVT_FRONT_END_ID,
        .wingbeat_id = HVT_WINGBEAT_ID,
        .room_bytes = hvt_slots_room_bytes(),
    };
    hvt_reply_add(reply, &info, sizeof info);
    for (uint32_t output = 0; output < model->class_count; output++) {
        hvt_model_class entry = {.role = model->roles[output]};
        memcpy(entry.name, hvt_class_name(model, output), HVT_MAX_NAME_BYTES);
        hvt_reply_add(reply, &entry, sizeof entry);
    }
    return HVT_OUTCOME_DONE;
}

/* A piece that is not the next one is a repeat, or follows a restart. The reply shows which. */
static uint8_t take_piece(hvt_model_position position, const uint8_t *bytes, size_t size,
                          hvt_reply *reply) {
    if (progress == NONE || position.transfer != needed.transfer) {
        progress = RECEIVING;
        needed = (hvt_model_position){.transfer = position.transfer};
    }
    if (progress == RECEIVING && position.offset == needed.offset) {
        if (size == 0 || size > hvt_slots_room_bytes() - needed.offset) {
            return HVT_OUTCOME_MALFORMED;
        }
        if (!hvt_slots_write(needed.offset, bytes, size)) {
            progress = NONE;
            return HVT_OUTCOME_FLASH_FAILED;
        }
        needed.offset += (uint32_t)size;
    }
    return hvt_reply_add(reply, &needed, sizeof needed);
}

/* A repeat gets the same answer, and must not touch the slot that has since become the spare. */
static uint8_t commit(hvt_model_position end, hvt_reply *reply) {
    if (progress == NONE || end.transfer != needed.transfer || end.offset != needed.offset) {
        return HVT_OUTCOME_NOT_READY;
    }
    if (progress == RECEIVING) {
        hvt_load_status status;
        if (!hvt_slots_commit(end.offset, &status)) {
            progress = NONE;
            return HVT_OUTCOME_FLASH_FAILED;
        }
        progress = COMMITTED;
        committed.answer = (uint8_t)status;
    }
    return hvt_reply_add(reply, &committed, sizeof committed);
}

uint8_t hvt_model_transfer_answer(const hvt_request *request, hvt_reply *reply) {
    hvt_model_position position;
    if (!hvt_request_take(request, &position, sizeof position)) {
        return HVT_OUTCOME_MALFORMED;
    }
    if (request->header.message == HVT_MESSAGE_MODEL_COMMIT) {
        return commit(position, reply);
    }
    return take_piece(position, request->payload + sizeof position, request->size - sizeof position,
                      reply);
}
