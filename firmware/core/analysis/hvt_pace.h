/* How much of the schedule is worth its charge. Battery life is time awake, and a day in August
 * or in rain tells a beekeeper less than a fine one in May. */
#ifndef HVT_PACE_H
#define HVT_PACE_H

#include "analysis/hvt_index.h"

/* How long a burst at this Unix time should last, if the schedule gives it `longest_s`. Zero
 * leaves it out. */
uint32_t hvt_pace_burst_s(const hvt_index *index, uint32_t longest_s, uint32_t time_s);

/* True if a burst should end, having heard so many seconds, and a flight in so many of them. */
bool hvt_pace_gives_up(const hvt_index *index, uint32_t heard_s, uint32_t flight_s);

#endif
