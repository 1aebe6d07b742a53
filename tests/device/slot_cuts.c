/* Sends models to the slots, and cuts the power at every byte that the flash writes or erases.
 * Standard input holds three models of one size. The argument says how many are sent beforehand.
 * Prints how many cuts left the old model running, and how many the new. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hvt_virtual.h"
#include "storage/hvt_slots.h"

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d\n", __LINE__), exit(1)))
#define PIECE_BYTES 1000
#define USED_BYTES (3 * HVT_SECTOR_BYTES)

hvt_board_setup hvt_virtual_setup;
hvt_usage hvt_virtual_usage;

bool hvt_virtual_mic_is_on(void) {
    return false;
}

static uint8_t models[3 * USED_BYTES];
static size_t size;

static uint64_t id_of(int model) {
    uint64_t id;
    memcpy(&id, models + model * size + 16, sizeof id);
    return id;
}

static void send(int model) {
    hvt_load_status status;
    for (size_t at = 0; at < size && !hvt_virtual_flash_is_cut(); at += PIECE_BYTES) {
        const size_t piece = size - at < PIECE_BYTES ? size - at : PIECE_BYTES;
        CHECK(hvt_slots_write((uint32_t)at, models + model * size + at, piece));
    }
    if (!hvt_virtual_flash_is_cut()) {
        hvt_slots_commit((uint32_t)size, &status);
    }
}

static uint64_t running_after_a_boot(void) {
    hvt_virtual_flash_cut_at(0);
    hvt_slots_boot();
    return hvt_current_model()->id;
}

static void copy_slots(uint8_t *to, const uint8_t *from) {
    memcpy(to, from, USED_BYTES);
    memcpy(to + HVT_MODELS_AREA_BYTES / 2, from + HVT_MODELS_AREA_BYTES / 2, USED_BYTES);
}

int main(int count, char **arguments) {
    static uint8_t before[HVT_MODELS_AREA_BYTES];
    uint8_t *const flash = hvt_virtual_flash_cells(HVT_AREA_MODELS);
    size = fread(models, 1, sizeof models, stdin) / 3;
    uint64_t old_id = running_after_a_boot();
    CHECK(count == 2 && old_id == hvt_builtin_model.id);
    for (int earlier = 0; earlier < atoi(arguments[1]); earlier++) {
        send(earlier % 2);
        old_id = id_of(earlier % 2);
    }
    copy_slots(before, flash);
    int old = 0, new = 0;
    for (bool was_cut = true; was_cut;) {
        copy_slots(flash, before);
        CHECK(running_after_a_boot() == old_id);
        hvt_virtual_flash_cut_at((uint32_t)(old + new + 1));
        send(2);
        was_cut = hvt_virtual_flash_is_cut();
        const uint64_t id = running_after_a_boot();
        CHECK(id == id_of(2) || (id == old_id && was_cut && new == 0));
        old += id == old_id;
        new += id != old_id;
        if (new > 0 || old % 97 == 0) {
            send(2);
            CHECK(running_after_a_boot() == id_of(2));
        }
    }
    printf("%d %d\n", old, new);
    return 0;
}
