/* Where in the bees' year a day lies. A sensor is not told its hemisphere, so it learns that from
 * the months in which the bees fly and the drones appear. */
#ifndef HVT_CALENDAR_H
#define HVT_CALENDAR_H

#include <stdbool.h>
#include <stdint.h>

/* All zeros is the start. */
typedef struct {
    int8_t northern_signs;
    int8_t southern_signs;
    int16_t utc_offset_min; /* suggests a hemisphere until the bees do */
} hvt_calendar;

typedef enum {
    HVT_MONTHS_OF_SWARMING,   /* in the north, 15 March to 30 June */
    HVT_MONTHS_OF_ANY_SWARM,  /* 15 March to 15 August */
    HVT_MONTHS_WINTER_BEGINS, /* 20 September to 31 March */
    HVT_MONTHS_WINTER_LASTS,  /* 20 September to 10 May */
} hvt_months;

/* Days count from 1970. */
void hvt_calendar_note_day(hvt_calendar *calendar, int32_t day, bool bees_flew);
void hvt_calendar_note_spring(hvt_calendar *calendar, int32_t day);

bool hvt_calendar_is_in(const hvt_calendar *calendar, int32_t day, hvt_months months);

#endif
