#include "storage/hvt_log.h"

#include <string.h>

#include "dsp/hvt_crc.h"

#define SECTOR_SLOTS (HVT_SECTOR_BYTES / HVT_RECORD_BYTES)
/* A record that does not read back is written again in the next slot. */
#define TRIES 3

static uint32_t offset_of(uint32_t sequence) {
    return sequence % HVT_LOG_SLOTS * HVT_RECORD_BYTES;
}

static bool fetch(uint32_t sequence, hvt_record *records, size_t size) {
    return hvt_board_flash_read(HVT_AREA_LOG, offset_of(sequence), records, size);
}

static uint32_t crc_of(const hvt_record *record) {
    return hvt_crc32(0, record, offsetof(hvt_record, crc));
}

static bool is_blank(const hvt_record *record) {
    const uint8_t *bytes = (const uint8_t *)record;
    return bytes[0] == 0xFF && memcmp(bytes, bytes + 1, sizeof *record - 1) == 0;
}

uint32_t hvt_log_find_end(void) {
    hvt_record record, heads[TRIES];
    uint32_t end = 0;
    for (uint32_t first = 0; first < HVT_LOG_SLOTS; first += SECTOR_SLOTS) {
        const bool fetched = fetch(first, heads, sizeof heads);
        for (uint32_t i = 0; fetched && i < TRIES; i++) {
            if (heads[i].sequence % HVT_LOG_SLOTS == first + i && heads[i].sequence >= end &&
                heads[i].crc == crc_of(&heads[i])) {
                end = heads[i].sequence + 1;
            }
        }
    }
    for (uint32_t sequence = end; sequence % SECTOR_SLOTS != 0; sequence++) {
        if (!fetch(sequence, &record, sizeof record) || !is_blank(&record)) {
            end = sequence + 1;
        }
    }
    return end;
}

static hvt_log_lookup check(uint32_t sequence, const hvt_record *record) {
    return record->sequence == sequence && record->crc == crc_of(record) ? HVT_LOG_FOUND
                                                                         : HVT_LOG_MISSING;
}

hvt_log_lookup hvt_log_read(uint32_t sequence, hvt_record *record) {
    return fetch(sequence, record, sizeof *record) ? check(sequence, record) : HVT_LOG_UNREADABLE;
}

hvt_log_lookup hvt_log_read_ahead(hvt_log_reader *reader, uint32_t sequence, hvt_record *record) {
    /* Aligned, so that a read never runs over the ring's end. */
    const uint32_t place = sequence % (sizeof reader->records / sizeof *record);
    if (!reader->filled || reader->first != sequence - place) {
        reader->first = sequence - place;
        reader->filled = fetch(reader->first, reader->records, sizeof reader->records);
    }
    if (!reader->filled) {
        return HVT_LOG_UNREADABLE;
    }
    *record = reader->records[place];
    return check(sequence, record);
}

bool hvt_log_append(uint32_t *end, hvt_record *record) {
    for (int tries = 0; tries < TRIES; tries++) {
        /* Even a sector that reads as blank is erased, since a power cut may have stopped that. */
        if (*end % SECTOR_SLOTS == 0 && !hvt_board_flash_erase(HVT_AREA_LOG, offset_of(*end))) {
            return false;
        }
        record->sequence = (*end)++;
        record->crc = crc_of(record);
        hvt_record written;
        if (hvt_board_flash_write(HVT_AREA_LOG, offset_of(record->sequence), record,
                                  sizeof *record) &&
            hvt_log_read(record->sequence, &written) == HVT_LOG_FOUND) {
            return true;
        }
    }
    /* A sector is found by a record in its first slots, so one that got none is begun again. */
    if (*end % SECTOR_SLOTS <= TRIES) {
        *end -= *end % SECTOR_SLOTS;
    }
    return false;
}
