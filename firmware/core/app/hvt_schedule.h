/* When to listen. */
#ifndef HVT_SCHEDULE_H
#define HVT_SCHEDULE_H

#include <stdbool.h>
#include <stdint.h>

#include "formats/hvt_settings.h"

hvt_settings hvt_default_settings(void);

bool hvt_schedule_is_valid(const hvt_settings *settings);

/* The Unix time of the first burst after `time_s`. Past HVT_DOUBTFUL_S of uncertainty, the day's
 * bursts are spread evenly over hours that widen with it, until they go round the clock. */
uint32_t hvt_schedule_next_s(const hvt_settings *settings, uint32_t time_s, uint32_t uncertainty_s);

#endif
