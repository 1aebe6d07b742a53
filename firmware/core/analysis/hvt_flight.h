/* Notices when a hive's flight falls and stays down, as it does after a swarm has left. */
#ifndef HVT_FLIGHT_H
#define HVT_FLIGHT_H

#include "analysis/hvt_day.h"

#define HVT_FLIGHT_DAYS 48

typedef struct {
    int16_t own_q8;
    int16_t neighbours_q8;
    uint16_t bee_s;
} hvt_flight_day;

/* All zeros is the start. */
typedef struct {
    hvt_flight_day days[HVT_FLIGHT_DAYS]; /* the oldest first */
    uint8_t count;
    uint8_t fallen_days; /* with those that showed the fall; zero without one */
    bool is_relative;    /* the fall was found against the neighbours, and so are these two */
    int16_t fell_from_q8, fell_by_q8;
} hvt_flight;

/* Without neighbours, this decides how far flight must fall. */
typedef enum {
    HVT_SWARM_RULED_OUT, /* no fall counts, since autumn brings one too */
    HVT_SWARM_POSSIBLE,
    HVT_SWARM_LIKELY,
} hvt_swarm_odds;

/* Takes a day of flying weather that has a measure of flight. */
void hvt_flight_judge(hvt_flight *flight, const hvt_day *day, hvt_swarm_odds odds);

#endif
