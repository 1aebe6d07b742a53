/* Tells the time of day from the bees, who fly from morning to evening whatever a clock says. */
#ifndef HVT_RHYTHM_H
#define HVT_RHYTHM_H

#include <stdint.h>

#define HVT_DAY_HOURS 24
#define HVT_NOT_HEARD (-1)

/* How many hours the clock is ahead of the bees' day, from 0 to 23. Each hour by that clock gives
 * the percentage of its seconds that held a bee, or HVT_NOT_HEARD. Where they say little, the
 * answer stays near `expected_h`. */
int hvt_rhythm_ahead_h(const int8_t bees_percent[HVT_DAY_HOURS], int expected_h);

/* The shorter way round the clock. */
int hvt_hours_apart(int one_h, int other_h);

#endif
