/* When to listen. */
#ifndef HVT_SCHEDULE_H
#define HVT_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>

#include "analysis/hvt_pace.h"
#include "formats/hvt_settings.h"

hvt_settings hvt_default_settings(void);

/* Puts the default in the place of a schedule that cannot be followed. The names and the time zone
 * stay. */
void hvt_schedule_mend(hvt_settings *settings);

/* The first burst after `time_s`. Once the time is more than HVT_DOUBTFUL_S uncertain, there is no
 * morning control, and the day's bursts are spread evenly over hours that widen with the
 * uncertainty, until they go round the clock. */
hvt_appointment hvt_schedule_next(const hvt_settings *settings, uint32_t time_s,
                                  uint32_t uncertainty_s);

#endif
