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
static uint8_t before[HVT_VIRTUAL_FLASH_BYTES];

static hvt_log opened(void) {
    hvt_log log;
    CHECK(hvt_log_open(&log));
    return log;
}

static bool append(hvt_log *log, uint32_t mark) {
    hvt_record record = {.version = HVT_RECORD_VERSION, .time_s = mark};
    return hvt_log_append(log, &record);
}

static bool holds(const hvt_log *log, uint32_t sequence, uint32_t mark) {
    hvt_record record;
    return hvt_log_read(log, sequence, &record) == HVT_FOUND && record.time_s == mark;
}

/* Every record is marked with its number. */
static hvt_log filled_to(uint32_t count) {
    hvt_log log = opened();
    while (log.end < count) {
        CHECK(append(&log, log.end));
    }
    return log;
}

static uint8_t *sector_cells(const hvt_log *log, uint32_t sequence) {
    const uint32_t offset = sequence % log->slots / SECTOR_SLOTS * HVT_SECTOR_BYTES;
    return offset < HVT_LOG_AREA_BYTES
               ? hvt_virtual_flash_cells(HVT_AREA_LOG) + offset
               : hvt_virtual_flash_cells(HVT_AREA_LOG_MORE) + offset - HVT_LOG_AREA_BYTES;
}

/* Cuts the write of record `count`. */
static void cut_log_at(uint32_t count) {
    const hvt_log full = filled_to(count);
    uint8_t *const cells = hvt_virtual_flash_cells(HVT_AREA_SETTINGS);
    memcpy(before, cells, sizeof before);
    bool was_cut = true;
    for (cut = 1; was_cut; cut++, cuts++) {
        hvt_log log = full;
        hvt_virtual_flash_cut_at(cut);
        const bool written = append(&log, count);
        was_cut = hvt_virtual_flash_is_cut();
        hvt_virtual_flash_cut_at(0);

        log = opened();
        CHECK(log.end == count + 1 || (log.end == count && !written));
        CHECK(append(&log, 12345));
        CHECK(holds(&log, log.end - 1, 12345) && opened().end == log.end);
        CHECK(!written || holds(&log, count, count));
        for (uint32_t back = 1; back <= SECTOR_SLOTS && back <= count; back++) {
            CHECK(holds(&log, count - back, count - back));
        }
        /* The record after the last of a sector rightly erases the next one. */
        for (uint32_t sequence = count; sequence <= count + 1; sequence++) {
            uint8_t *const sector = sector_cells(&log, sequence);
            memcpy(sector, before + (sector - cells), HVT_SECTOR_BYTES);
        }
    }
    CHECK(memcmp(cells, before, sizeof before) == 0);
}

/* Between the flash's lowest voltage and the brown-out level, writes fail and nothing restarts. */
static void sag_log_at(uint32_t count) {
    for (cut = 1; cut <= 2 * SECTOR_SLOTS / 3; cut++, cuts++) {
        hvt_virtual_flash_erase_all();
        hvt_log log = filled_to(count);
        hvt_virtual_flash_cut_at(1);
        for (uint32_t failures = 0; failures < cut; failures++) {
            CHECK(!append(&log, 1));
        }
        hvt_virtual_flash_cut_at(0);
        CHECK(append(&log, 12345));
        CHECK(opened().end == log.end && holds(&log, log.end - 1, 12345) &&
              holds(&log, count - 1, count - 1));
    }
}

/* Gives the number of records that one append leaves, if the flash cannot be read just then. */
static void append_unread_at(uint32_t count) {
    hvt_log log = filled_to(count);
    hvt_virtual_setup.failing_reads = UINT32_MAX;
    CHECK(append(&log, 12345));
    hvt_virtual_setup.failing_reads = 0;
    log = opened();
    CHECK(holds(&log, count, 12345));
    cuts = log.end - count;
}

/* A ring that release 0.1.0 filled to `count` goes on into the second area, and round again.
 * Gives the fewest records that it held once it was full. */
static void grow_log_from(uint32_t count) {
    hvt_virtual_setup.old_partitions = true;
    hvt_log log = filled_to(count);
    const uint32_t old_slots = log.slots;
    hvt_virtual_setup.old_partitions = false;
    const uint32_t slots = opened().slots;
    cuts = UINT32_MAX;
    for (cut = count; cut < count + 2 * slots; cut += 3001) {
        const hvt_log written = filled_to(cut);
        log = opened();
        CHECK(log.end == cut && log.start >= written.start);
        hvt_log_reader reader = {.log = &log};
        hvt_record record;
        uint32_t held = 0;
        for (uint32_t sequence = log.start; sequence < log.end; sequence++) {
            const bool found = hvt_log_read_ahead(&reader, sequence, &record) == HVT_FOUND;
            CHECK(found ? record.time_s == sequence : held == 0);
            held += found;
        }
        CHECK(held == cut || held > old_slots - SECTOR_SLOTS);
        cuts = cut > count + slots && held < cuts ? held : cuts;
    }
}

static bool reads(uint16_t key, const char *text) {
    char value[64] = {0};
    return hvt_store_read(key, value, sizeof value - 1, NULL) != HVT_UNREADABLE &&
           strcmp(value, text) == 0;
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

static bool flash_holds(const char *text) {
    static char image[HVT_SETTINGS_AREA_BYTES];
    CHECK(hvt_board_flash_read(HVT_AREA_SETTINGS, 0, image, sizeof image));
    for (size_t at = 0; at + strlen(text) <= sizeof image; at++) {
        cuts += memcmp(image + at, text, strlen(text)) == 0;
    }
    return cuts > 0;
}

/* Gives the number of copies that are left of a secret that was replaced, and then removed. */
static void forget_secret_after(int writes) {
    static char long_text[5000];
    memset(long_text, 'x', sizeof long_text - 1);
    CHECK(put(2, long_text) && put(200, "first secret"));
    for (int i = 0; i < writes; i++) {
        CHECK(put(1, "name"));
    }
    CHECK(flash_holds("first secret") && put(200, "second secret") && put(1, "name"));
    cuts = 0;
    CHECK(!flash_holds("first secret") && put(200, "") && reads(1, "name"));
    flash_holds("secret");
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    if (strcmp(arguments[1], "log") == 0) {
        cut_log_at((uint32_t)atol(arguments[2]));
    } else if (strcmp(arguments[1], "sag") == 0) {
        sag_log_at((uint32_t)atol(arguments[2]));
    } else if (strcmp(arguments[1], "grow") == 0) {
        grow_log_from((uint32_t)atol(arguments[2]));
    } else if (strcmp(arguments[1], "forget") == 0) {
        forget_secret_after(atoi(arguments[2]));
    } else if (strcmp(arguments[1], "unread") == 0) {
        append_unread_at((uint32_t)atol(arguments[2]));
    } else {
        cut_settings_after(atoi(arguments[2]));
    }
    printf("%u\n", (unsigned)cuts);
    return 0;
}
