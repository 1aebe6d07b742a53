#include "storage/hvt_log.h"

#include <string.h>

#include "dsp/hvt_crc.h"

#define SECTOR_SLOTS (HVT_SECTOR_BYTES / HVT_RECORD_BYTES)
#define FIRST_AREA_SLOTS (HVT_LOG_AREA_BYTES / HVT_RECORD_BYTES)
/* A record that reads back wrong is written again in the next slot. */
#define TRIES 3

static hvt_area area_of(uint32_t slot) {
    return slot < FIRST_AREA_SLOTS ? HVT_AREA_LOG : HVT_AREA_LOG_MORE;
}

static uint32_t offset_of(uint32_t slot) {
    return (slot < FIRST_AREA_SLOTS ? slot : slot - FIRST_AREA_SLOTS) * HVT_RECORD_BYTES;
}

static uint32_t slot_of(const hvt_log *log, uint32_t sequence) {
    return sequence - (sequence >= log->lap ? log->lap : log->previous_lap);
}

static bool fetch(uint32_t slot, hvt_record *records, size_t size) {
    return hvt_flash_read(area_of(slot), offset_of(slot), records, size);
}

static uint32_t crc_of(const hvt_record *record) {
    return hvt_crc32(0, record, offsetof(hvt_record, crc));
}

static bool is_blank(const hvt_record *record) {
    const uint8_t *bytes = (const uint8_t *)record;
    return bytes[0] == 0xFF && memcmp(bytes, bytes + 1, sizeof *record - 1) == 0;
}

static void move_end(hvt_log *log, uint32_t end) {
    const uint32_t overwritten = log->previous_lap + (end - log->lap);
    log->end = end;
    log->start = overwritten < log->lap ? overwritten : log->lap;
}

/* Keeps the two newest laps of those that the scan has seen. */
static void note_record(hvt_log *log, uint32_t sequence, uint32_t lap) {
    if (log->end == 0) {
        log->lap = log->previous_lap = lap;
    } else if (lap > log->lap) {
        log->previous_lap = log->lap;
        log->lap = lap;
    } else if (lap < log->lap && (lap > log->previous_lap || log->previous_lap == log->lap)) {
        log->previous_lap = lap;
    }
    if (lap == log->lap) {
        log->end = sequence + 1;
    }
}

bool hvt_log_open(hvt_log *log) {
    hvt_log found = {.slots = FIRST_AREA_SLOTS +
                              hvt_board_flash_size(HVT_AREA_LOG_MORE) / HVT_RECORD_BYTES};
    hvt_record heads[TRIES];
    memset(log, 0, sizeof *log);
    for (uint32_t first = 0; first < found.slots; first += SECTOR_SLOTS) {
        if (!fetch(first, heads, sizeof heads)) {
            return false;
        }
        for (uint32_t i = 0; i < TRIES; i++) {
            const uint32_t sequence = heads[i].sequence;
            if (sequence % SECTOR_SLOTS == i && sequence >= first &&
                heads[i].crc == crc_of(&heads[i])) {
                note_record(&found, sequence, sequence - first - i);
                break;
            }
        }
    }
    /* In the newest sector, the log ends after the last slot that anything was written to. */
    uint32_t end = found.end;
    for (uint32_t sequence = end; sequence % SECTOR_SLOTS != 0; sequence++) {
        if (!fetch(sequence - found.lap, heads, sizeof *heads)) {
            return false;
        }
        end = is_blank(heads) ? end : sequence + 1;
    }
    move_end(&found, end);
    *log = found;
    return true;
}

static hvt_lookup check(uint32_t sequence, const hvt_record *record) {
    return record->sequence == sequence && record->crc == crc_of(record) ? HVT_FOUND : HVT_ABSENT;
}

hvt_lookup hvt_log_read(const hvt_log *log, uint32_t sequence, hvt_record *record) {
    if (log->slots == 0) {
        return HVT_UNREADABLE;
    }
    if (sequence < log->start || sequence >= log->end || slot_of(log, sequence) >= log->slots) {
        return HVT_ABSENT;
    }
    return fetch(slot_of(log, sequence), record, sizeof *record) ? check(sequence, record)
                                                                 : HVT_UNREADABLE;
}

hvt_lookup hvt_log_read_ahead(hvt_log_reader *reader, uint32_t sequence, hvt_record *record) {
    /* Aligned, so that a read never runs over the end of an area. */
    const uint32_t place = sequence % (sizeof reader->records / sizeof *record);
    if (!reader->filled || reader->first != sequence - place) {
        const uint32_t slot = slot_of(reader->log, sequence - place);
        reader->first = sequence - place;
        reader->filled =
            slot < reader->log->slots && fetch(slot, reader->records, sizeof reader->records);
    }
    if (!reader->filled) {
        return hvt_log_read(reader->log, sequence, record);
    }
    *record = reader->records[place];
    return check(sequence, record);
}

bool hvt_log_append(hvt_log *log, hvt_record *record) {
    for (int tries = 0; tries < TRIES && log->slots > 0; tries++) {
        if (log->end - log->lap == log->slots) {
            log->previous_lap = log->lap;
            log->lap = log->end;
        }
        const uint32_t slot = log->end - log->lap;
        /* Even a sector that reads as blank is erased, since a power cut may have stopped that. */
        if (slot % SECTOR_SLOTS == 0 && !hvt_board_flash_erase(area_of(slot), offset_of(slot))) {
            return false;
        }
        record->sequence = log->end;
        record->crc = crc_of(record);
        move_end(log, log->end + 1);
        hvt_record written;
        /* One that cannot be read back is probably whole, and writing it again would double it. */
        if (hvt_board_flash_write(area_of(slot), offset_of(slot), record, sizeof *record) &&
            hvt_log_read(log, record->sequence, &written) != HVT_ABSENT) {
            return true;
        }
    }
    /* A sector is found by a record in its first slots, so one that got none is begun again. */
    if (log->end % SECTOR_SLOTS <= TRIES) {
        move_end(log, log->end - log->end % SECTOR_SLOTS);
    }
    return false;
}
