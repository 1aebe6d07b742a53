/* NOR flash. */
#include <string.h>

#include "hvt_virtual.h"

static const uint32_t area_bytes[HVT_AREA_COUNT] = {
    [HVT_AREA_SETTINGS] = HVT_SETTINGS_AREA_BYTES,   [HVT_AREA_LOG] = HVT_LOG_AREA_BYTES,
    [HVT_AREA_MODELS] = HVT_MODELS_AREA_BYTES,       [HVT_AREA_LOG_MORE] = HVT_LOG_MORE_AREA_BYTES,
    [HVT_AREA_CORE_DUMP] = HVT_CORE_DUMP_AREA_BYTES,
};

/* Bits are stored inverted, so that memory which starts as zeros starts erased. Filling megabytes
 * would take the emulator long. The models' area is mapped, and so is stored the right way up. */
static uint64_t flash_memory[HVT_VIRTUAL_FLASH_BYTES / sizeof(uint64_t)];
static bool models_erased;
static uint32_t bytes_to_cut;
static bool is_cut;

void hvt_virtual_flash_cut_at(uint32_t byte) {
    bytes_to_cut = byte;
    is_cut = false;
}

bool hvt_virtual_flash_is_cut(void) {
    return is_cut;
}

void hvt_virtual_flash_erase_all(void) {
    memset(flash_memory, 0, sizeof flash_memory);
    models_erased = false;
}

uint8_t *hvt_virtual_flash_cells(hvt_area area) {
    uint8_t *cells = (uint8_t *)flash_memory;
    for (unsigned earlier = 0; earlier < area; earlier++) {
        cells += area_bytes[earlier];
    }
    if (area == HVT_AREA_MODELS && !models_erased) {
        models_erased = true;
        memset(cells, 0xFF, HVT_MODELS_AREA_BYTES);
    }
    return cells;
}

/* What a cell is XORed with to give its byte. */
static uint8_t inversion(hvt_area area) {
    return area == HVT_AREA_MODELS ? 0 : 0xFF;
}

uint32_t hvt_board_flash_size(hvt_area area) {
    return hvt_virtual_setup.old_partitions && area > HVT_AREA_LOG ? 0 : area_bytes[area];
}

/* NULL where a driver would refuse. */
static uint8_t *cells_at(hvt_area area, uint32_t offset, size_t size) {
    const uint32_t limit = hvt_board_flash_size(area);
    return offset < limit && size <= limit - offset ? hvt_virtual_flash_cells(area) + offset : NULL;
}

/* The bits of the next byte that change: all of them, some as the power fails, and then none. */
static uint8_t powered_bits(void) {
    if (is_cut) {
        return 0;
    }
    is_cut = bytes_to_cut > 0 && --bytes_to_cut == 0;
    return is_cut ? 0x5A : 0xFF;
}

bool hvt_virtual_flash_load(hvt_area area, uint32_t offset, const uint8_t *bytes, size_t size) {
    uint8_t *const cells = cells_at(area, offset, size);
    for (size_t i = 0; cells && i < size; i++) {
        cells[i] = bytes[i] ^ inversion(area);
    }
    return cells != NULL;
}

const void *hvt_board_flash_map(hvt_area area) {
    return area == HVT_AREA_MODELS ? cells_at(area, 0, 0) : NULL;
}

bool hvt_board_flash_read(hvt_area area, uint32_t offset, void *bytes, size_t size) {
    const uint32_t number = hvt_virtual_usage.flash_reads++;
    const bool fails =
        number - hvt_virtual_setup.first_failing_read < hvt_virtual_setup.failing_reads;
    const uint8_t *const cells = fails ? NULL : cells_at(area, offset, size);
    hvt_virtual_usage.flash_while_listening += hvt_virtual_mic_is_on();
    if (cells == NULL) {
        /* A driver that fails may have overwritten the buffer all the same. */
        memset(bytes, 0xC3, size);
        return false;
    }
    const uint8_t inverted = inversion(area);
    for (size_t i = 0; i < size; i++) {
        ((uint8_t *)bytes)[i] = cells[i] ^ inverted;
    }
    return true;
}

/* Writes `bytes`, or erases where they are NULL. */
static bool change(hvt_area area, uint32_t offset, const uint8_t *bytes, size_t size) {
    uint8_t *const cells = hvt_virtual_setup.flash_fails ? NULL : cells_at(area, offset, size);
    const uint8_t inverted = inversion(area);
    for (size_t i = 0; cells && i < size; i++) {
        const uint8_t old = cells[i] ^ inverted, powered = powered_bits();
        cells[i] = (uint8_t)((bytes ? old & (bytes[i] | ~powered) : old | powered) ^ inverted);
    }
    hvt_virtual_usage.flash_while_listening += hvt_virtual_mic_is_on();
    hvt_virtual_usage.flash_writes++;
    return cells != NULL;
}

bool hvt_board_flash_write(hvt_area area, uint32_t offset, const void *bytes, size_t size) {
    return change(area, offset, bytes, size);
}

bool hvt_board_flash_erase(hvt_area area, uint32_t offset) {
    return offset % HVT_SECTOR_BYTES == 0 && change(area, offset, NULL, HVT_SECTOR_BYTES);
}
