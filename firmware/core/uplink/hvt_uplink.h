/* Decides when the radio runs, and keeps track of what it has sent. */
#ifndef HVT_UPLINK_H
#define HVT_UPLINK_H

#include "board.h"
#include "generated/hvt_hardware.h"
#include "protocol/hvt_framing.h"

#if HVT_HAS_UPLINK

#include "analysis/hvt_index.h"
#include "formats/hvt_settings.h"
#include "formats/hvt_uplinks.h"
#include "storage/hvt_log.h"

/* Lasts through sleep, and is all zeros after a reset. */
typedef struct {
    hvt_upload_cursor cursor;
    uint32_t due_own_s;
    uint8_t failures; /* in a row */
    bool loaded;
    bool tried;
    bool introduced; /* an attempt has succeeded since the reset, and since a host last asked */
} hvt_uplink_state;

/* All that the uplink knows of the sensor. The caller fills it in afresh for each call. */
typedef struct {
    hvt_uplink_state *state;
    const hvt_settings *settings;
    const hvt_index *index;
    const hvt_log *log;
    uint32_t time_s; /* Unix time */
    uint8_t time_quality;
    uint32_t own_s;   /* the sensor's own clock, which no setting of the time moves */
    int32_t slow_ppm; /* how slow that clock runs during sleep */
    /* Zero on the way in. A step that has heard from a time server leaves the Unix time here. */
    uint64_t server_time_ms;
} hvt_uplink_context;

void hvt_uplink_boot(const hvt_uplink_context *context, hvt_reset_cause cause);

/* While somebody may be at hand, only if a host has asked for an attempt. */
bool hvt_uplink_is_due(const hvt_uplink_context *context, bool attended);

/* Switches the microphone off and the radio on. Without power to spare, it only notes that. */
void hvt_uplink_start(const hvt_uplink_context *context, bool has_power_to_spare);

/* Does a bounded part of the attempt. False if there is none, and so the radio is off. One that no
 * host asked for gives way to a host. */
bool hvt_uplink_step(hvt_uplink_context *context);

/* Switches the radio off. An attempt that this cuts short is made again. */
void hvt_uplink_stop(void);

/* Answers HVT_MESSAGE_UPLINK. It needs the microphone off. */
uint8_t hvt_uplink_answer(const hvt_uplink_context *context, const hvt_request *request,
                          hvt_reply *reply);

#else

#define hvt_uplink_stop() ((void)0)

#endif

#endif
