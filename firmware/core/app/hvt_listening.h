/* A burst of listening, from its first second to the records that it leaves. */
#ifndef HVT_LISTENING_H
#define HVT_LISTENING_H

#include "analysis/hvt_burst.h"
#include "app/hvt_retained.h"
#include "audio/hvt_listener.h"

typedef struct {
    uint32_t seconds_left; /* zero unless a burst is under way */
    uint64_t limit_ms;     /* of uptime, in case the microphone is slow */
    hvt_record record;
    hvt_burst burst;
} hvt_listening;

/* `kind` is LISTENED or CONTROL. */
void hvt_listening_start(hvt_listening *listening, const hvt_retained *state, uint8_t kind,
                         uint32_t seconds);

/* For every second that is heard. The pitch follows those outside a burst too, so that it is known
 * for `sensor calibrate`. Only a burst's seconds go into the histogram. */
void hvt_listening_take_profile(const hvt_listening *listening, hvt_retained *state,
                                const hvt_second *second);

/* True if the record must end now. Where that is only because one of its counts is full,
 * `seconds_left` says how long the next one should last. */
bool hvt_listening_add(hvt_listening *listening, const hvt_retained *state,
                       const hvt_second *second);

/* The rest need the microphone off. */

/* Writes the burst's record, after the names that it needs. The hour's last burst also writes the
 * histogram. */
void hvt_listening_log(hvt_listening *listening, hvt_retained *state);

/* Writes a histogram that still waits: at once if `now`, and otherwise once its hour is over. */
void hvt_listening_log_histogram(hvt_retained *state, bool now);

/* Writes the values that the user's code has set, with the times of `dated`. */
void hvt_listening_log_values(hvt_retained *state, const hvt_record *dated);

#endif
