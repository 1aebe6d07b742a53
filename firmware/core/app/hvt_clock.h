/* The time of day, from a sleep clock that drifts and that every RESET clears. */
#ifndef HVT_CLOCK_H
#define HVT_CLOCK_H

#include <stdbool.h>
#include <stdint.h>

#include "formats/hvt_records.h"
#include "formats/hvt_settings.h"

#define HVT_UNKNOWN_UNCERTAINTY_S UINT32_MAX

/* The sensor's own clock counts milliseconds since it restarted: by the crystal while awake, and
 * by the sleep clock otherwise. It is never set or corrected. */
typedef struct {
    uint64_t own_at_boot_ms;
    uint64_t sealed_own_ms;
    uint64_t sealed_board_ms;
    int64_t ahead_ms;  /* Unix time less the own clock */
    uint64_t slept_ms; /* since the time was set */
    /* The time was last set at `run_from_s`, and then the own clock counted `run_s` before a reset
     * stopped it. Zero where there is no such run. */
    uint32_t run_from_s;
    uint32_t run_s;
    hvt_drift drift;
    uint16_t boot;
    bool is_set;
    bool is_stopgap; /* it restarted without the log, and must do so again once that is read */
    uint32_t crc;
} hvt_clock;

/* Carries on from the last seal. False if the clock or its memory did not survive. */
bool hvt_clock_resume(hvt_clock *clock, bool slept);

/* Starts again from the log's newest record, which is NULL if the log is unreadable. `contact` last
 * set the clock; it is all zeros if the sensor has not slept since, and so cannot have drifted. */
void hvt_clock_restart(hvt_clock *clock, hvt_drift drift, const hvt_record *newest,
                       const hvt_record *contact);

/* Notes the time and a CRC, for hvt_clock_resume after a sleep or a crash. */
void hvt_clock_seal(hvt_clock *clock);

/* The drift that follows if this is the true time. Where that says nothing, the drift as it is. */
hvt_drift hvt_clock_drift_from(const hvt_clock *clock, uint64_t time_ms);

void hvt_clock_adopt(hvt_clock *clock, uint64_t time_ms);

uint64_t hvt_clock_own_ms(const hvt_clock *clock);
uint64_t hvt_clock_time_ms(const hvt_clock *clock);
uint32_t hvt_clock_time_s(const hvt_clock *clock);

/* How far off the time may be. */
uint32_t hvt_clock_uncertainty_s(const hvt_clock *clock);

/* HVT_TIME_QUALITY_* */
uint8_t hvt_clock_quality(const hvt_clock *clock);

/* What the sleep clock counts in so many true milliseconds. */
uint32_t hvt_clock_sleep_for(const hvt_clock *clock, uint32_t true_ms);

#endif
