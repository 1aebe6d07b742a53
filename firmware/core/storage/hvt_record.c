#include "storage/hvt_record.h"

#include <string.h>

uint32_t hvt_record_heard_s(const hvt_record *record) {
    return hvt_record_is_burst(record) ? (uint32_t)record->counts[0] + record->counts[1] +
                                             record->counts[2] + record->dropped_s
                                       : 0;
}

hvt_record hvt_record_without_body(const hvt_record *record) {
    hvt_record copy = *record;
    if (record->kind == HVT_RECORD_KIND_CLOCK_SET) {
        memset(HVT_RECORD_BODY(&copy, hvt_clock_set), 0, sizeof(hvt_clock_set));
    } else if (!hvt_record_is_burst(record) && record->kind != HVT_RECORD_KIND_NOTE) {
        copy = (hvt_record){
            .level_db_q8 = HVT_NO_LEVEL,
            .tilt_db_q8 = HVT_NO_LEVEL,
            .worker_level_db_q8 = HVT_NO_LEVEL,
            .worker_tilt_db_q8 = HVT_NO_LEVEL,
            .calibrated_level_db_q8 = HVT_NO_LEVEL,
            .calibrated_tilt_db_q8 = HVT_NO_LEVEL,
        };
        memcpy(&copy, record, offsetof(hvt_record, counts));
    }
    return copy;
}

void hvt_names_add(hvt_names *names, const hvt_record *record) {
    if (record->model_id_bits != names->model_id_bits) {
        names->model_id_bits = record->model_id_bits;
        memset(names->classes, 0, sizeof names->classes);
    }
    const hvt_name *const body = HVT_RECORD_BODY(record, const hvt_name);
    const unsigned value = (unsigned)body->slot - HVT_FIRST_VALUE_SLOT;
    if (record->kind == HVT_RECORD_KIND_NAME &&
        (body->slot < HVT_MOST_OWN_CLASSES || value < HVT_MOST_VALUES)) {
        /* The last byte stays zero, whatever the flash holds. */
        memcpy(value < HVT_MOST_VALUES ? names->values[value] : names->classes[body->slot],
               body->name, HVT_NAME_BYTES - 1);
    }
}
