/* Generated from hivetone.formats.settings by hivetone.codegen.layouts. Do not edit. */
/* What a sensor keeps in flash besides its log, and the timing of its wakes. A stored value may
 * grow at its end in a later release: a reader keeps its defaults for whatever is missing, and
 * ignores the rest. */
#ifndef HVT_SETTINGS_H
#define HVT_SETTINGS_H

#include <stdint.h>

#define HVT_DEFAULT_FROM_HOUR 13
#define HVT_DEFAULT_UNTIL_HOUR 18
#define HVT_DEFAULT_BURST_S 60
#define HVT_DEFAULT_INTERVAL_MIN 10
#define HVT_DEFAULT_OFF_HOURS_INTERVAL_MIN 0
#define HVT_SHORTEST_BURST_S 10
#define HVT_LONGEST_BURST_S 600
#define HVT_LONGEST_INTERVAL_MIN 240
#define HVT_HIVE_NAME_BYTES 48
/* Local time. A burst of the morning control is half as long as the others. */
#define HVT_FIRST_CONTROL_MIN 570
#define HVT_CONTROL_INTERVAL_MIN 30
#define HVT_CONTROL_BURSTS 4
#define HVT_MORNING_UNTIL_HOUR 12
#define HVT_LONGEST_SLEEP_S 900
/* A sensor that has power writes a record at least this often. */
#define HVT_LONGEST_SILENCE_S 7200
/* How long a wake without a burst lasts, after the boot. A computer needs it to notice the port. */
#define HVT_HOST_LOOK_MS 750
/* The same after a RESET on a low battery, since a host behind a USB bridge may have caused it. */
#define HVT_HOST_LOOK_AFTER_RESET_MS 6000
/* Long enough for a host that was talking to ask again. */
#define HVT_HOST_LOOK_AFTER_CRASH_MS 2500
#define HVT_AWAKE_AFTER_BOOT_S 120
#define HVT_AWAKE_AFTER_HOST_S 60
/* After the second crash in a row. Each further one doubles it. */
#define HVT_FIRST_REST_S 60
/* Also the rest after any brown-out. */
#define HVT_LONGEST_REST_S 14400
#define HVT_LOW_BATTERY_MV 3400
#define HVT_RECOVERED_BATTERY_MV 3550
/* Behind the regulator, this still leaves the flash its 2.7 V. */
#define HVT_LAST_WRITE_MV 3000
/* No board runs on less, so a lower reading means USB power and no cell. */
#define HVT_NO_BATTERY_MV 2500
/* A clock that may be further off than this no longer says when the afternoon is. */
#define HVT_DOUBTFUL_S 7200
#define HVT_UNKNOWN_DRIFT_PPM 35000
/* More than this is taken for a host whose own clock was wrong. */
#define HVT_LARGEST_DRIFT_PPM 100000
#define HVT_ROUGH_DRIFT_PPM 5000
/* What is assumed to remain once the drift is learned, since it moves with temperature. */
#define HVT_LEARNED_DRIFT_PPM 3000
/* From here to `FIRST_SECRET_KEY`, only the sensor writes. */
#define HVT_FIRST_OWN_KEY 64
/* From here on, the sensor never sends a value back. */
#define HVT_FIRST_SECRET_KEY 128

enum {
    HVT_KEY_SETTINGS = 1,
    HVT_KEY_CALIBRATION = 2,
    HVT_KEY_FORMER_NAMES = 4,
    HVT_KEY_DRIFT = 64,
};

typedef struct __attribute__((packed)) {
    char hive[48];
    int16_t utc_offset_min;
    uint8_t from_hour;
    /* Local hours, with `from_hour` < `until_hour` <= 24. */
    uint8_t until_hour;
    uint16_t burst_s;
    uint16_t interval_min;
    /* 0 for no bursts outside the hours. */
    uint16_t off_hours_interval_min;
    /* Never sleep, and write a record every `interval_min`. */
    uint8_t always_on;
    /* Also listen briefly in the morning, unless other bursts fall there. */
    uint8_t morning_control;
    /* Hives with the same value are neighbours. */
    char apiary[48];
    /* Every burst has its full length, whatever the season and the weather. */
    uint8_t steady;
} hvt_settings; /* 109 bytes, little-endian */

typedef struct __attribute__((packed)) {
    /* Of the tables that the levels were measured with. Under others, the sensor ignores them. */
    uint32_t bands_checksum;
    /* A second that is fainter counts as `other`. */
    int16_t floor_db_q8;
    int16_t level_db_q8;
    int16_t tilt_db_q8;
} hvt_calibration; /* 10 bytes, little-endian */

typedef struct __attribute__((packed)) {
    /* What is added to each million that the sleep clock counts. */
    int32_t slow_ppm;
    /* How wrong that may be. */
    uint16_t uncertainty_ppm;
} hvt_drift; /* 6 bytes, little-endian */

#endif
