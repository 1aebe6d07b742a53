/* What the sensor knows between wakes. It lives in memory that deep sleep keeps. After a reset, or
 * if that memory fails its checksum, all but the clock and the failures is rebuilt from flash. */
#ifndef HVT_RETAINED_H
#define HVT_RETAINED_H

#include "analysis/hvt_histogram.h"
#include "analysis/hvt_index.h"
#include "analysis/hvt_pitch.h"
#include "app/hvt_clock.h"
#include "app/hvt_failures.h"
#include "app/hvt_schedule.h"
#include "board.h"
#include "formats/hvt_messages.h"
#include "storage/hvt_log.h"
#include "uplink/hvt_uplink.h"

/* The latest contact, if the sensor's clock contradicted it. */
typedef struct {
    int64_t ahead_s;  /* the host's time less the sensor's; zero if there is no such contact */
    uint32_t shown_s; /* the sensor's time */
    uint16_t boot;
} hvt_refusal;

/* The latest of each value that the user's code has set, until it is logged. Home Assistant knows a
 * value by its place, so after a reset the log's names get their places back. */
typedef struct {
    uint8_t in_use; /* a bit for each place that has been set since the last reset */
    char names[HVT_MOST_VALUES][HVT_NAME_BYTES];
    int32_t thousandths[HVT_MOST_VALUES];
} hvt_user_values;

typedef struct {
    hvt_clock clock;
    hvt_failures failures;
    hvt_nap_report nap;
    uint32_t checksum; /* of all that follows, as it was when the sensor fell asleep */

    /* The flash has not been read, so what follows is made up. Nothing is written then. */
    bool unreadable;
    bool battery_low;
    uint8_t faults, slot; /* of the latest second heard */
    hvt_settings settings;
    hvt_calibration calibration; /* HVT_NO_LEVEL throughout unless it fits this model's bands */
    hvt_appointment next_burst;
    hvt_user_values values;
    hvt_histogram histogram; /* of the bursts since the last record of wingbeats */
    uint32_t histogram_hour; /* local hours since 1970, of the latest of those */
    uint32_t nap_run;

    /* These follow from the log's records. */
    hvt_log log;
    hvt_record newest; /* with the sensor's own time; all zeros while the log is empty */
    uint32_t set_s;    /* when the clock was last set, or zero */
    hvt_refusal refusal;
    uint32_t failed_s;      /* the time of the newest record of a failure, or zero */
    uint8_t failure_events; /* and what it was */
    uint32_t day;           /* local days since 1970, of the newest burst */
    uint32_t day_counts[3]; /* that day's logged worker, drone and other seconds */
    uint32_t day_own_counts[HVT_MOST_OWN_CLASSES]; /* the same, since the model last changed */
    uint64_t day_model_id_bits;
    uint32_t name_marks[HVT_FIRST_VALUE_SLOT + HVT_MOST_VALUES]; /* see hvt_retained_log_name */
    hvt_index index;
    hvt_pitch pitch; /* only the pitch itself is logged, and not the evidence for it */

#if HVT_HAS_UPLINK
    hvt_uplink_state uplink;
#endif
} hvt_retained;

typedef char hvt_retained_fits[sizeof(hvt_retained) <= HVT_RETAINED_BYTES ? 1 : -1];

/* With `postpone`, a state that needs rebuilding is left `unreadable`. */
void hvt_retained_boot(hvt_retained *state, hvt_reset_cause cause, bool postpone);

/* The last call before sleep. */
void hvt_retained_seal(hvt_retained *state);

/* Local days since 1970. */
uint32_t hvt_retained_today(const hvt_retained *state);

/* Works out `next_burst`. */
void hvt_retained_plan(hvt_retained *state);

/* A record of this moment, with nothing heard. */
hvt_record hvt_retained_new_record(const hvt_retained *state, uint8_t kind);

/* The rest use the flash, and so need the microphone off. They return false if the flash fails. */

/* Reads the flash again, if the state is `unreadable`. */
void hvt_retained_retry(hvt_retained *state);

/* Takes up the settings and calibration that are in flash. */
void hvt_retained_load_settings(hvt_retained *state);

bool hvt_retained_log(hvt_retained *state, hvt_record *record);

/* Logs the battery and the events that wait, with `events` added. */
bool hvt_retained_log_note(hvt_retained *state, uint8_t events);

/* Logs a name with the times of `dated`, unless the log has it from that day, for that model, and
 * since the last contact. So whoever reads a part of the log soon meets the names that it needs. */
bool hvt_retained_log_name(hvt_retained *state, const hvt_record *dated, uint8_t slot,
                           const char *name);

#endif
