#include "analysis/hvt_calendar.h"

#include "dsp/hvt_fixed.h"

enum {
    YEAR_DAYS = 365,
    HALF_YEAR_DAYS = 183,
    /* The hemisphere is guessed from points, called signs. Each earns one for a flying day in its
     * summer, and a lead of this many decides. */
    SURE_SIGNS = 10,
    SPRING_SIGNS = 20,
    MOST_SIGNS = 100,
    /* Until then the time zone decides. Nearly all hives from the first offset eastwards, and most
     * at the second, lie in the southern hemisphere. */
    OCEANIA_OFFSET_MIN = 9 * 60 + 30,
    SOUTH_AMERICA_OFFSET_MIN = -3 * 60,
};

/* Days of the northern year, from 0. */
typedef struct {
    int16_t first, last;
} day_range;

static const day_range named_months[] = {
    [HVT_MONTHS_OF_SWARMING] = {73, 180},
    [HVT_MONTHS_OF_ANY_SWARM] = {73, 226},
    [HVT_MONTHS_WINTER_BEGINS] = {262, 89},
    [HVT_MONTHS_WINTER_LASTS] = {262, 129},
};
static const day_range june_to_august = {151, 242};
static const day_range march_to_july = {59, 211};

static bool lies_in(day_range range, int32_t day, bool southern) {
    /* Four years have 1,461 days. Being a day out does not matter here. */
    const int32_t of_year = (day * 4 % 1461 / 4 + (southern ? HALF_YEAR_DAYS : 0)) % YEAR_DAYS;
    return (of_year - range.first + YEAR_DAYS) % YEAR_DAYS <=
           (range.last - range.first + YEAR_DAYS) % YEAR_DAYS;
}

static void add_signs(hvt_calendar *calendar, day_range range, int32_t day, int signs) {
    for (int southern = 0; southern < 2; southern++) {
        int8_t *const sum = southern ? &calendar->southern_signs : &calendar->northern_signs;
        if (lies_in(range, day, southern)) {
            *sum = (int8_t)hvt_max(0, hvt_min(*sum + signs, MOST_SIGNS));
        }
    }
}

/* Bees fly on some days of a mild winter too, but not on most. */
void hvt_calendar_note_day(hvt_calendar *calendar, int32_t day, bool bees_flew) {
    add_signs(calendar, june_to_august, day, bees_flew ? 1 : -1);
}

void hvt_calendar_note_spring(hvt_calendar *calendar, int32_t day) {
    add_signs(calendar, march_to_july, day, SPRING_SIGNS);
}

static bool is_southern(const hvt_calendar *calendar) {
    const int lead = calendar->southern_signs - calendar->northern_signs;
    if (lead >= SURE_SIGNS || lead <= -SURE_SIGNS) {
        return lead > 0;
    }
    return calendar->utc_offset_min >= OCEANIA_OFFSET_MIN ||
           calendar->utc_offset_min == SOUTH_AMERICA_OFFSET_MIN;
}

bool hvt_calendar_is_in(const hvt_calendar *calendar, int32_t day, hvt_months months) {
    return lies_in(named_months[months], day, is_southern(calendar));
}
