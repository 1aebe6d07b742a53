/* A ring of records, which runs through HVT_AREA_LOG and on through HVT_AREA_LOG_MORE. Sequence
 * numbers rise by one from slot to slot. A slot that a power cut tore is skipped, with its number.
 */
#ifndef HVT_LOG_H
#define HVT_LOG_H

#include "formats/hvt_records.h"
#include "storage/hvt_flash.h"

typedef struct {
    uint32_t start; /* no record before this one is left */
    uint32_t end;   /* the sequence number that the next record gets */
    uint32_t slots; /* zero unless the log is open */
    /* The sequence number of slot 0 on this lap of the ring, and on the one before. They differ by
     * less than `slots` where that lap was written before the ring had its second area. */
    uint32_t lap;
    uint32_t previous_lap;
} hvt_log;

/* Scans the flash. If that fails, the log stays closed: nothing can be read or appended. */
HVT_MUST_CHECK bool hvt_log_open(hvt_log *log);

HVT_MUST_CHECK hvt_lookup hvt_log_read(const hvt_log *log, uint32_t sequence, hvt_record *record);

/* Each call of the flash driver costs far more than one record's bytes, so a long walk through the
 * log reads ahead. Start with all but `log` zeroed, and append nothing while it is in use. */
typedef struct {
    const hvt_log *log;
    bool filled;
    uint32_t first;
    hvt_record records[16];
} hvt_log_reader;

HVT_MUST_CHECK hvt_lookup hvt_log_read_ahead(hvt_log_reader *reader, uint32_t sequence,
                                             hvt_record *record);

/* Fills in the sequence number and CRC. False if the flash fails. */
bool hvt_log_append(hvt_log *log, hvt_record *record);

#endif
