/* Generated from hivetone.formats.fields by hivetone.codegen.layouts. Do not edit. */
/* A record's fields as users see them: the columns of the CSV, and the keys of an MQTT message. */
#ifndef HVT_FIELDS_H
#define HVT_FIELDS_H

/* The words by value, or for flags by bit. */
#define HVT_TIME_QUALITY_WORDS "lost", "doubtful", "good", "corrected", "estimated"
#define HVT_KIND_WORDS "listened", "clock_set", "note", "control", "wingbeats", "name", "values"
#define HVT_FAULTS_WORDS "no_data", "dead", "clipping", "wrong_rate", "overrun"
#define HVT_EVENTS_WORDS "reset", "brown_out", "low_battery", "round_the_clock", "crash", "watchdog", "renamed"

/* Applies NUMBER(form, key, value) or WORDS(form, key, value, words) to each field in turn. */
#define HVT_RECORD_FIELDS(record, NUMBER, WORDS) \
    NUMBER(time, "time_utc", (record)->time_s) \
    WORDS(word, "time_quality", (record)->time_quality, HVT_TIME_QUALITY_WORDS) \
    NUMBER(whole, "utc_offset_min", (record)->utc_offset_min) \
    WORDS(word, "kind", (record)->kind, HVT_KIND_WORDS) \
    NUMBER(whole, "heard_s", hvt_record_heard_s(record)) \
    NUMBER(whole, "worker_s", (record)->counts[0]) \
    NUMBER(whole, "drone_s", (record)->counts[1]) \
    NUMBER(whole, "other_s", (record)->counts[2]) \
    NUMBER(whole, "dropped_s", (record)->dropped_s) \
    WORDS(flags, "faults", (record)->faults, HVT_FAULTS_WORDS) \
    WORDS(flags, "events", (record)->events, HVT_EVENTS_WORDS) \
    NUMBER(whole_or_unknown, "battery_mv", (record)->battery_mv) \
    NUMBER(decibels, "level_db", (record)->level_db_q8) \
    NUMBER(decibels, "colour_db", (record)->tilt_db_q8) \
    NUMBER(decibels, "worker_level_db", (record)->worker_level_db_q8) \
    NUMBER(decibels, "worker_colour_db", (record)->worker_tilt_db_q8) \
    NUMBER(decibels, "calibrated_level_db", (record)->calibrated_level_db_q8) \
    NUMBER(decibels, "calibrated_colour_db", (record)->calibrated_tilt_db_q8) \
    NUMBER(model_id, "model", (record)->model_id_bits) \
    NUMBER(whole, "setup", (record)->setup) \
    NUMBER(whole, "sequence", (record)->sequence) \
    NUMBER(whole, "boot", (record)->boot) \
    NUMBER(whole, "clock_s", (record)->clock_s) \
    NUMBER(hertz, "worker_hz", (record)->worker_hz_q4)

#endif
