/* A ring of records in the log area. A record's sequence number is also its place: slot
 * `sequence % HVT_LOG_SLOTS`. A slot that a power cut tore is skipped, and so is its number. */
#ifndef HVT_LOG_H
#define HVT_LOG_H

#include "board.h"
#include "formats/hvt_records.h"

#define HVT_LOG_SLOTS (HVT_LOG_AREA_BYTES / HVT_RECORD_BYTES)

/* Scans the flash for the sequence number that the next record gets. */
uint32_t hvt_log_find_end(void);

/* No record before this one is left. */
static inline uint32_t hvt_log_start(uint32_t end) {
    return end > HVT_LOG_SLOTS ? end - HVT_LOG_SLOTS : 0;
}

typedef enum { HVT_LOG_FOUND, HVT_LOG_MISSING, HVT_LOG_UNREADABLE } hvt_log_lookup;

hvt_log_lookup hvt_log_read(uint32_t sequence, hvt_record *record);

/* Each call of the flash driver costs far more than one record's bytes, so a long walk through the
 * log reads ahead. Start with a zeroed one, and write no record while it is in use. */
typedef struct {
    bool filled;
    uint32_t first;
    hvt_record records[16];
} hvt_log_reader;

hvt_log_lookup hvt_log_read_ahead(hvt_log_reader *reader, uint32_t sequence, hvt_record *record);

/* Fills in the sequence number and CRC, and moves `end` on. False if the flash fails. */
bool hvt_log_append(uint32_t *end, hvt_record *record);

#endif
