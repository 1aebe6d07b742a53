/* Finds a step or a ramp in a hive's daily drone index. */
#ifndef HVT_TREND_H
#define HVT_TREND_H

#include <stdint.h>

#define HVT_TREND_MOST_DAYS 64
/* The fewest days that make a baseline. */
#define HVT_TREND_BASELINE_DAYS 7

typedef struct {
    uint16_t index_bp;
    uint16_t bee_s;
    uint16_t others_q8; /* seconds without a bee for each second with one */
} hvt_flying_day;

/* A model calls some of the other seconds drones, so the index is higher when few bees fly. */
typedef struct {
    int32_t index_bp; /* on a day with `others_q8` */
    int32_t others_q8;
    int32_t slope_bp; /* for one more other second a bee second */
} hvt_baseline;

typedef struct {
    int recent_days;       /* how many of the last days stand out; zero if none do */
    int32_t recent_bp;     /* their index, adjusted to the baseline's `others_q8` */
    int32_t busiest_bp;    /* the baseline on the day that had most bees */
    hvt_baseline baseline; /* of the days before them */
} hvt_trend;

/* Takes from HVT_TREND_BASELINE_DAYS to HVT_TREND_MOST_DAYS days, the oldest first. */
hvt_trend hvt_trend_find(const hvt_flying_day *days, int count);

/* The day's index, had it had the baseline's share of bees. */
int32_t hvt_trend_adjusted_bp(const hvt_baseline *baseline, const hvt_flying_day *day);

#endif
