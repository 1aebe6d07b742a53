/* How much of the schedule is worth its charge. Battery life is time awake, and a day in August
 * or in rain tells a beekeeper less than a fine one in May. */
#ifndef HVT_PACE_H
#define HVT_PACE_H

#include "analysis/hvt_index.h"

typedef struct {
    uint32_t time_s;  /* Unix time */
    bool is_control;  /* a short burst in the morning, to compare the afternoon with */
    uint8_t spread_h; /* the hours that an uncertain clock spreads the day's bursts over, or zero */
} hvt_appointment;

/* How long a burst that begins at this Unix time should last, if the schedule gives it
 * `planned_s`. Zero leaves it out. */
uint32_t hvt_pace_burst_s(const hvt_index *index, hvt_appointment appointment, uint32_t planned_s,
                          uint32_t time_s);

/* True if a burst should end, having heard so many seconds, and a flight in so many of them. */
bool hvt_pace_gives_up(const hvt_index *index, uint32_t heard_s, uint32_t flight_s);

#endif
