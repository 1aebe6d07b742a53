/* Reading the kinds of record that formats/hvt_records.h lays out. */
#ifndef HVT_RECORD_H
#define HVT_RECORD_H

#include <stdbool.h>
#include <stddef.h>

#include "formats/hvt_records.h"

/* The body that a kind keeps in place of a burst's fields, as a pointer to its packed `type`. */
#define HVT_RECORD_BODY(record, type)                                                              \
    ((type *)((uint8_t *)(record) + offsetof(hvt_record, crc) - sizeof(type)))

static inline bool hvt_record_is_burst(const hvt_record *record) {
    return record->kind == HVT_RECORD_KIND_LISTENED || record->kind == HVT_RECORD_KIND_CONTROL;
}

/* Zero for any record but a burst's. */
uint32_t hvt_record_heard_s(const hvt_record *record);

/* A copy whose every field means what its name says, whatever its kind. */
hvt_record hvt_record_without_body(const hvt_record *record);

/* The names that a log has given so far. Each is empty while it has given none. */
typedef struct {
    uint64_t model_id_bits; /* whose classes these are */
    char classes[HVT_MOST_OWN_CLASSES][HVT_NAME_BYTES];
    char values[HVT_MOST_VALUES][HVT_NAME_BYTES];
} hvt_names;

/* Takes each record of any kind, in the log's order. Start with zeroed names. */
void hvt_names_add(hvt_names *names, const hvt_record *record);

#endif
