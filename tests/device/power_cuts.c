/* Cuts the power at every byte of a write to the log or the settings, on the virtual NOR flash. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hvt_virtual.h"
#include "storage/hvt_log.h"
#include "storage/hvt_store.h"

#define SECTOR_SLOTS (HVT_SECTOR_BYTES / HVT_RECORD_BYTES)
#define CHECK(condition)                                                                           \
    if (!(condition)) {                                                                            \
        printf("line %d, cut at byte %u: %s\n", __LINE__, (unsigned)cut, #condition);              \
        exit(1);                                                                                   \
    }

hvt_board_setup hvt_virtual_setup;
hvt_usage hvt_virtual_usage;

bool hvt_virtual_mic_is_on(void) {
    return false;
}

static uint32_t cut, cuts;
static uint8_t before[HVT_LOG_AREA_BYTES];

static bool append(uint32_t *end, uint32_t mark) {
    hvt_record record = {.version = HVT_RECORD_VERSION, .time_s = mark};
    return hvt_log_append(end, &record);
}

static bool holds(uint32_t sequence, uint32_t mark) {
    hvt_record record;
    return hvt_log_read(sequence, &record) == HVT_LOG_FOUND && record.time_s == mark;
}

/* Cuts the write of record `count`, in a log whose every record is marked with its number. */
static void cut_log_at(uint32_t count) {
    uint8_t *const cells = hvt_virtual_flash_cells(HVT_AREA_LOG);
    memset(cells, 0, sizeof before);
    for (uint32_t end = 0; end < count;) {
        CHECK(append(&end, end));
    }
    memcpy(before, cells, sizeof before);
    const uint32_t sector = count % HVT_LOG_SLOTS / SECTOR_SLOTS * HVT_SECTOR_BYTES;
    bool was_cut = true;
    for (cut = 1; was_cut; cut++, cuts++) {
        uint32_t end = count;
        hvt_virtual_flash_cut_at(cut);
        const bool written = append(&end, count);
        was_cut = hvt_virtual_flash_is_cut();
        hvt_virtual_flash_cut_at(0);

        end = hvt_log_find_end();
        CHECK(end == count + 1 || (end == count && !written));
        CHECK(append(&end, 12345));
        CHECK(holds(end - 1, 12345) && hvt_log_find_end() == end);
        CHECK(!written || holds(count, count));
        for (uint32_t back = 1; back <= SECTOR_SLOTS && back <= count; back++) {
            CHECK(holds(count - back, count - back));
        }
        /* The record after the last of a sector rightly erases the next one. */
        const size_t span = (count + 1) % SECTOR_SLOTS == 0 ? 2 : 1;
        memcpy(cells + sector, before + sector, span * HVT_SECTOR_BYTES);
    }
    CHECK(memcmp(cells, before, sizeof before) == 0);
}

/* Between the flash's lowest voltage and the brown-out level, writes fail and nothing restarts. */
static void sag_log_at(uint32_t count) {
    for (cut = 1; cut <= 2 * SECTOR_SLOTS / 3; cut++, cuts++) {
        uint32_t end = 0;
        memset(hvt_virtual_flash_cells(HVT_AREA_LOG), 0, sizeof before);
        while (end < count) {
            CHECK(append(&end, end));
        }
        hvt_virtual_flash_cut_at(1);
        for (uint32_t failures = 0; failures < cut; failures++) {
            CHECK(!append(&end, 1));
        }
        hvt_virtual_flash_cut_at(0);
        CHECK(append(&end, 12345));
        CHECK(hvt_log_find_end() == end && holds(end - 1, 12345) && holds(count - 1, count - 1));
    }
}

static bool reads(uint16_t key, const char *text) {
    char value[64] = {0};
    hvt_store_read(key, value, sizeof value - 1);
    return strcmp(value, text) == 0;
}

static bool put(uint16_t key, const char *text) {
    return hvt_store_write(key, text, strlen(text));
}

static void cut_settings_after(int writes) {
    uint8_t *const cells = hvt_virtual_flash_cells(HVT_AREA_SETTINGS);
    memset(cells, 0, HVT_SETTINGS_AREA_BYTES);
    const char *const old = writes > 0 ? "old" : "", *const secret = writes > 0 ? "secret" : "";
    for (int i = 0; i < writes; i++) {
        CHECK(put(1, "older") && put(200, secret) && put(1, old));
    }
    memcpy(before, cells, HVT_SETTINGS_AREA_BYTES);
    bool was_cut = true;
    for (cut = 1; was_cut; cut++, cuts++) {
        hvt_virtual_flash_cut_at(cut);
        const bool written = put(1, "new and longer");
        was_cut = hvt_virtual_flash_is_cut();
        hvt_virtual_flash_cut_at(0);

        CHECK(written || was_cut);
        CHECK(reads(1, written ? "new and longer" : old) && reads(200, secret));
        CHECK(put(1, "next") && reads(1, "next") && reads(200, secret));
        memcpy(cells, before, HVT_SETTINGS_AREA_BYTES);
    }
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    if (strcmp(arguments[1], "log") == 0) {
        cut_log_at((uint32_t)atol(arguments[2]));
    } else if (strcmp(arguments[1], "sag") == 0) {
        sag_log_at((uint32_t)atol(arguments[2]));
    } else {
        cut_settings_after(atoi(arguments[2]));
    }
    printf("%u\n", (unsigned)cuts);
    return 0;
}
