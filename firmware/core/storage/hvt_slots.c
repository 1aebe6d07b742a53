#include "storage/hvt_slots.h"

#include <string.h>

#include "board.h"
#include "dsp/hvt_crc.h"
#include "formats/hvt_models.h"

#define ROOM_BYTES (HVT_MODEL_SLOT_BYTES - sizeof(hvt_slot_seal))
#define NO_SLOT (-1)

static const uint8_t *area;
static hvt_loaded_model loaded;
static int current_slot = NO_SLOT;

static uint32_t start_of(int slot) {
    return (uint32_t)slot * HVT_MODEL_SLOT_BYTES;
}

static uint32_t crc_of(const hvt_slot_seal *seal) {
    return hvt_crc32(0, seal, offsetof(hvt_slot_seal, crc));
}

/* Zero for a slot that is not sealed, or was sealed by firmware with another built-in model. */
static uint32_t sequence_of(int slot) {
    hvt_slot_seal seal;
    memcpy(&seal, area + start_of(slot), sizeof seal);
    const bool counts = seal.crc == crc_of(&seal) && seal.built_in_id_bits == hvt_builtin_model.id;
    return counts ? seal.sequence : 0;
}

static hvt_load_status load(int slot, uint32_t size) {
    return hvt_model_load(&loaded, area + start_of(slot) + sizeof(hvt_slot_seal), size);
}

void hvt_slots_boot(void) {
    current_slot = NO_SLOT;
    area = hvt_board_flash_map(HVT_AREA_MODELS);
    if (area == NULL) {
        return;
    }
    const int newer = sequence_of(1) > sequence_of(0);
    for (int age = 0; age < HVT_MODEL_SLOTS && current_slot == NO_SLOT; age++) {
        if (sequence_of(newer ^ age) > 0 && load(newer ^ age, ROOM_BYTES) == HVT_LOAD_DONE) {
            current_slot = newer ^ age;
        }
    }
}

const hvt_model *hvt_current_model(void) {
    return current_slot == NO_SLOT ? &hvt_builtin_model : &loaded.model;
}

uint32_t hvt_slots_room_bytes(void) {
    return area ? ROOM_BYTES : 0;
}

static int spare_slot(void) {
    return current_slot == 0;
}

bool hvt_slots_write(uint32_t offset, const void *bytes, size_t size) {
    if (area == NULL || offset > ROOM_BYTES || size > ROOM_BYTES - offset) {
        return false;
    }
    const uint32_t slot = start_of(spare_slot()), first = slot + sizeof(hvt_slot_seal) + offset;
    /* Each sector is erased when it is reached, so that no request takes long. The first holds the
     * seal, and so the slot stops counting before any of its model changes. */
    const uint32_t next_sector = (first + HVT_SECTOR_BYTES - 1) & ~(HVT_SECTOR_BYTES - 1);
    for (uint32_t sector = offset == 0 ? slot : next_sector; sector < first + size;
         sector += HVT_SECTOR_BYTES) {
        if (!hvt_board_flash_erase(HVT_AREA_MODELS, sector)) {
            return false;
        }
    }
    return hvt_board_flash_write(HVT_AREA_MODELS, first, bytes, size);
}

bool hvt_slots_commit(uint32_t size, hvt_load_status *status) {
    if (area == NULL || size > ROOM_BYTES) {
        return false;
    }
    const int slot = spare_slot();
    *status = load(slot, size);
    if (*status == HVT_LOAD_DONE) {
        hvt_slot_seal seal = {hvt_builtin_model.id, sequence_of(!slot) + 1, 0};
        seal.crc = crc_of(&seal);
        hvt_board_flash_write(HVT_AREA_MODELS, start_of(slot), &seal, sizeof seal);
    }
    /* What the flash holds decides, whatever the driver said: it is what the next wake will run. */
    hvt_slots_boot();
    return *status != HVT_LOAD_DONE || current_slot == slot;
}
