#include "analysis/hvt_rhythm.h"

#include "dsp/hvt_fixed.h"

enum {
    /* Busier hours count no more. Dawn and dusk then decide, and not the hour at which this
     * month's flowers open. */
    BUSY_PERCENT = 30,
    /* An answer loses this much of its fit, times the square of its hours from the expected one.
     * The loss is limited, since a clock that has lost power may be off by any amount. */
    MOVE_PER_MILLE = 10,
    MOST_MOVE_PER_MILLE = 200,
};

/* How much bees fly in each hour of a summer's day. Its middle is 13:30, as with summer time. */
static const uint8_t daylight[HVT_DAY_HOURS] = {[6] = 1, 4, 6, 7, 8, 8, 8, 8, 8, 8, 8, 7, 6, 4, 1};

int hvt_hours_apart(int one_h, int other_h) {
    const int apart_h = (one_h - other_h + HVT_DAY_HOURS) % HVT_DAY_HOURS;
    return hvt_min(apart_h, HVT_DAY_HOURS - apart_h);
}

/* The sum of squares that a least-squares fit of the daylight explains. */
static int32_t fit_of(const int8_t bees_percent[HVT_DAY_HOURS], int ahead_h) {
    int32_t products = 0, squares = 0;
    for (int hour = 0; hour < HVT_DAY_HOURS; hour++) {
        const int32_t percent = bees_percent[(hour + ahead_h) % HVT_DAY_HOURS];
        if (percent != HVT_NOT_HEARD) {
            products += daylight[hour] * hvt_min(percent, BUSY_PERCENT);
            squares += daylight[hour] * daylight[hour];
        }
    }
    return products * products / hvt_max(squares, 1);
}

int hvt_rhythm_ahead_h(const int8_t bees_percent[HVT_DAY_HOURS], int expected_h) {
    int best_h = expected_h;
    int32_t best = 0;
    for (int ahead_h = 0; ahead_h < HVT_DAY_HOURS; ahead_h++) {
        const int move_h = hvt_hours_apart(ahead_h, expected_h);
        const int32_t loss = hvt_min(MOVE_PER_MILLE * move_h * move_h, MOST_MOVE_PER_MILLE);
        const int32_t score = fit_of(bees_percent, ahead_h) * (1000 - loss);
        if (score > best) {
            best = score;
            best_h = ahead_h;
        }
    }
    return best_h;
}
