/* What the sensor knows between wakes. It lives in retained memory, and after a reset all but the
 * clock is rebuilt from flash. */
#ifndef HVT_RETAINED_H
#define HVT_RETAINED_H

#include "analysis/hvt_index.h"
#include "app/hvt_clock.h"
#include "board.h"
#include "storage/hvt_log.h"
#include "uplink/hvt_uplink.h"

typedef struct {
    hvt_clock clock;
    hvt_settings settings;
    hvt_calibration calibration; /* HVT_NO_LEVEL throughout unless it fits this model's bands */
    hvt_log log;
    /* The flash could not be read, so all but the clock is made up. Nothing is written then. */
    bool unreadable;
    bool clock_unplaced;    /* and it failed before the log could say where the clock restarts */
    hvt_record newest;      /* all zeros while the log is empty */
    uint32_t day;           /* local days since 1970, of the newest burst */
    uint32_t day_counts[3]; /* the logged seconds of each class on that day */
    uint32_t due_s;         /* the next burst */
    uint8_t events;         /* HVT_EVENT_*, waiting for the next record */
    uint8_t faults, slot;   /* of the latest second heard */
    bool battery_low;
    hvt_index index;
#if HVT_HAS_UPLINK
    hvt_uplink_state uplink;
#endif
} hvt_retained;

typedef char hvt_retained_fits[sizeof(hvt_retained) <= HVT_RETAINED_BYTES ? 1 : -1];

void hvt_retained_boot(hvt_retained *state, hvt_reset_cause cause);

/* Reads the flash again, if it was `unreadable`. */
void hvt_retained_retry(hvt_retained *state);

/* Local days since 1970. */
uint32_t hvt_retained_today(const hvt_retained *state);

/* Works out `due_s`. */
void hvt_retained_plan(hvt_retained *state);

/* A record of this moment, with nothing heard. */
hvt_record hvt_retained_new_record(const hvt_retained *state, uint8_t kind);

/* The rest use the flash, and so need the microphone off. They return false if the flash fails. */

bool hvt_retained_log(hvt_retained *state, hvt_record *record);

/* Takes up the settings and calibration that are in flash. */
void hvt_retained_load_settings(hvt_retained *state);

/* Stores a value, and takes up any new settings or calibration. */
bool hvt_retained_store(hvt_retained *state, uint16_t key, const void *value, size_t size);

/* Also learns the drift, and logs what `sensor pull` needs to correct earlier times. */
bool hvt_retained_set_time(hvt_retained *state, uint64_t time_ms);

#endif
