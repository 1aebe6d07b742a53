#include "uplink/mqtt/hvt_payloads.h"

#include <string.h>

#include "formats/hvt_fields.h"
#include "generated/hvt_version.h"
#include "generated/hvt_words.h"
#include "model/hvt_classifier.h"
#include "uplink/mqtt/hvt_mqtt.h"

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define YEAR_S (366u * 24 * 3600)
#define SECONDS_HEARD "\"unit_of_measurement\":\"s\",\"state_class\":\"total_increasing\""

static const char *const states[] = {HVT_STATE_WORDS};
static const char *const headlines[] = {HVT_STATE_HEADLINES};
static const char *const causes[] = {HVT_CAUSE_WORDS};
static const char *const notices[] = {HVT_NOTICE_WORDS};
static const char *const qualities[] = {HVT_TIME_QUALITY_WORDS};

typedef struct {
    const char *component;
    const char *id;
    const char *name;
    const char *value; /* a template, of the state's JSON */
    const char *more;  /* members, as JSON */
} entity;

enum { STATE, LAST_HEARD, BATTERY, HORNETS, FIRST_VALUE };

/* A user's value takes its name from the log. Templates are code, so they only get its number. */
#define VALUE(number)                                                                              \
    {"sensor", "value_" #number, NULL, "{{ value_json.value_" #number " }}",                       \
     "\"state_class\":\"measurement\""}

static const entity entities[] = {
    [STATE] = {"sensor", "state", "State", "{{ value_json.headline }}",
               "\"device_class\":\"enum\",\"icon\":\"mdi:beehive-outline\""},
    /* By Home Assistant's clock, since the sensor's may be lost. */
    [LAST_HEARD] = {"sensor", "last_heard", "Last heard", "{{ now().isoformat() }}",
                    "\"device_class\":\"timestamp\",\"entity_category\":\"diagnostic\""},
    [BATTERY] = {"sensor", "battery", "Battery", "{{ value_json.battery_v }}",
                 "\"device_class\":\"voltage\",\"unit_of_measurement\":\"V\",\"state_class\":"
                 "\"measurement\","
                 "\"suggested_display_precision\":2,\"entity_category\":\"diagnostic\""},
    [HORNETS] = {"sensor", "hornet_s", "Hornets heard yesterday", "{{ value_json.hornet_s }}",
                 "\"unit_of_measurement\":\"s\",\"state_class\":\"measurement\""},
    [FIRST_VALUE] = VALUE(1),
    VALUE(2),
    VALUE(3),
    VALUE(4),
    VALUE(5),
    VALUE(6),
    {"sensor", "notices", "Notices", "{{ value_json.notices or 'none' }}",
     "\"icon\":\"mdi:bell-outline\""},
    {"binary_sensor", "alert", "Drone activity raised", "{{ 'ON' if value_json.alert else 'OFF' }}",
     "\"icon\":\"mdi:bee\""},
    {"sensor", "index", "Drone index", "{{ value_json.index_percent }}",
     "\"unit_of_measurement\":\"%\",\"state_class\":\"measurement\""},
    {"sensor", "worker_s", "Workers heard", "{{ value_json.total_worker_s }}", SECONDS_HEARD},
    {"sensor", "drone_s", "Drones heard", "{{ value_json.total_drone_s }}", SECONDS_HEARD},
    {"sensor", "other_s", "No bee heard", "{{ value_json.total_other_s }}", SECONDS_HEARD},
};

void hvt_payloads_add_sensor_id(hvt_text *text) {
    uint8_t id[6];
    hvt_board_unique_id(id);
    for (size_t i = 0; i < sizeof id; i++) {
        hvt_text_hex(text, id[i], 2);
    }
}

static void add_around_id(hvt_text *text, const char *before, const char *after) {
    hvt_text_add(text, before);
    hvt_payloads_add_sensor_id(text);
    hvt_text_add(text, after);
}

static void add_hive(const hvt_uplink_context *context, hvt_text *text, const char *key) {
    char name[HVT_HIVE_NAME_BYTES] = {0};
    memcpy(name, context->settings->hive, sizeof name - 1);
    hvt_json_string(text, key, name);
}

/* A value from later firmware has no word here, and keeps its number. */
static void write_word(hvt_text *text, const char *const *words, size_t count, uint32_t place,
                       uint32_t value) {
    if (place < count) {
        hvt_text_add(text, words[place]);
    } else {
        hvt_text_number(text, value, 1);
    }
}

static void add_word(hvt_text *text, const char *key, const char *const *words, size_t count,
                     uint8_t value) {
    hvt_json_key(text, key);
    hvt_text_byte(text, '"');
    write_word(text, words, count, value, value);
    hvt_text_byte(text, '"');
}

static void add_flags(hvt_text *text, const char *key, const char *const *words, size_t count,
                      uint8_t flags) {
    hvt_json_key(text, key);
    hvt_text_byte(text, '"');
    for (uint32_t bit = 0; flags >> bit; bit++) {
        if (flags >> bit & 1) {
            write_word(text, words, count, bit, 1u << bit);
            hvt_text_add(text, flags >> bit > 1 ? " " : "");
        }
    }
    hvt_text_byte(text, '"');
}

static void add_decibels(hvt_text *text, const char *key, int16_t level_db_q8) {
    const int32_t hundredths = (level_db_q8 * 100 + (level_db_q8 < 0 ? -128 : 128)) / 256;
    hvt_json_decimal(text, key, hundredths, 2, level_db_q8 != HVT_NO_LEVEL);
}

static void add_device(const hvt_uplink_context *context, hvt_text *text) {
    hvt_json_key(text, "device");
    add_around_id(text, "{\"identifiers\":[\"hivetone_", "\"]");
    if (context->settings->hive[0]) {
        add_hive(context, text, "name");
    } else {
        add_around_id(text, ",\"name\":\"Hive ", "\"");
    }
    hvt_json_string(text, "manufacturer", "hivetone");
    hvt_json_string(text, "model", HVT_BOARD_NAME);
    hvt_json_string(text, "sw_version", HVT_FIRMWARE_VERSION);
    hvt_text_byte(text, '}');
}

int hvt_payloads_entity_count(void) {
    return (int)COUNT(entities);
}

bool hvt_payloads_publish_entity(const hvt_uplink_context *context, const hvt_latest_values *latest,
                                 const char *discovery_prefix, int number) {
    const entity *const it = &entities[number];
    const char *const name = it->name != NULL ? it->name : latest->names[number - FIRST_VALUE];
    if (name[0] == 0 || (number == BATTERY && hvt_board_battery_mv() < HVT_NO_BATTERY_MV) ||
        (number == HORNETS && context->index->hornet_slots == 0)) {
        return false;
    }
    hvt_text *const text = hvt_mqtt_begin_topic();
    hvt_text_add(text, discovery_prefix);
    hvt_text_byte(text, '/');
    hvt_text_add(text, it->component);
    add_around_id(text, "/hivetone_", "/");
    hvt_text_add(text, it->id);
    hvt_text_add(text, "/config");
    hvt_mqtt_begin_payload();
    add_around_id(text, "{\"unique_id\":\"hivetone_", "_");
    hvt_text_add(text, it->id);
    add_around_id(text, "\",\"state_topic\":\"hivetone/", "/state\",");
    hvt_text_add(text, it->more);
    hvt_json_string(text, "name", name);
    hvt_json_string(text, "value_template", it->value);
    /* Home Assistant keeps a state through its own restart only if that state expires. It
     * then counts from the last change, so each upload must count as one. */
    hvt_text_add(text, ",\"force_update\":true");
    hvt_json_whole(text, "expire_after", number == LAST_HEARD ? YEAR_S : HVT_EXPIRE_AFTER_S);
    if (number == STATE) {
        hvt_json_key(text, "options");
        for (size_t i = 0; i < COUNT(headlines); i++) {
            hvt_text_byte(text, i == 0 ? '[' : ',');
            hvt_json_quote(text, headlines[i]);
        }
        hvt_text_byte(text, ']');
    }
    add_device(context, text);
    hvt_text_add(text, ",\"origin\":{\"name\":\"hivetone\"}}");
    hvt_mqtt_publish(true);
    return true;
}

static hvt_text *begin_own(const hvt_uplink_context *context, const char *topic_end) {
    hvt_text *const text = hvt_mqtt_begin_topic();
    add_around_id(text, "hivetone/", topic_end);
    hvt_mqtt_begin_payload();
    hvt_text_byte(text, '{');
    add_hive(context, text, "hive");
    add_around_id(text, ",\"sensor\":\"", "\"");
    return text;
}

/* Not retained: each restart of Home Assistant would take it for a sign of life. */
static void end_own(hvt_text *text) {
    hvt_text_byte(text, '}');
    hvt_mqtt_publish(false);
}

void hvt_payloads_publish_state(const hvt_uplink_context *context,
                                const hvt_latest_values *latest) {
    const hvt_verdict *const verdict = &context->index->verdict;
    const uint16_t battery_mv = hvt_board_battery_mv();
    hvt_text *const text = begin_own(context, "/state");
    hvt_json_time(text, "time_utc", context->time_s);
    add_word(text, "time_quality", qualities, COUNT(qualities), context->time_quality);
    hvt_json_key(text, "date");
    if (verdict->day > 0) {
        hvt_text_byte(text, '"');
        hvt_text_date(text, verdict->day);
    }
    hvt_text_add(text, verdict->day > 0 ? "\"" : "null");
    add_word(text, "state", states, COUNT(states), verdict->state);
    add_word(text, "headline", headlines, COUNT(headlines),
             verdict->cause == HVT_CAUSE_UNRECOGNISED ? COUNT(headlines) - 1 : verdict->state);
    add_word(text, "cause", causes, COUNT(causes), verdict->cause);
    add_flags(text, "notices", notices, COUNT(notices), verdict->notices);
    hvt_json_key(text, "alert");
    hvt_text_add(text, verdict->alert ? "true" : "false");
    hvt_json_decimal(text, "index_percent", verdict->index_bp, 2,
                     verdict->index_bp != HVT_NO_INDEX);
    hvt_json_decimal(text, "baseline_percent", verdict->baseline_bp, 2,
                     verdict->baseline_bp != HVT_NO_INDEX);
    hvt_json_whole(text, "total_worker_s", context->state->cursor.totals[HVT_WORKER]);
    hvt_json_whole(text, "total_drone_s", context->state->cursor.totals[HVT_DRONE]);
    hvt_json_whole(text, "total_other_s", context->state->cursor.totals[HVT_OTHER]);
    hvt_json_decimal(text, "battery_v", battery_mv, 3, battery_mv >= HVT_NO_BATTERY_MV);
    hvt_json_whole(text, "hornet_s", verdict->hornet_s);
    for (int place = 0; place < HVT_MOST_VALUES; place++) {
        const int32_t thousandths = latest->thousandths[place];
        if (latest->names[place][0] != 0) {
            hvt_json_decimal(text, entities[FIRST_VALUE + place].id, thousandths, 3,
                             thousandths != HVT_NO_VALUE);
        }
    }
    end_own(text);
}

/* With add_decibels, add_word and add_flags, these are the forms of formats/hvt_fields.h. */
#define add_time hvt_json_time

static void add_whole(hvt_text *text, const char *key, int64_t value) {
    hvt_json_key(text, key);
    hvt_text_add(text, value < 0 ? "-" : "");
    hvt_text_number(text, (uint32_t)(value < 0 ? -value : value), 1);
}

static void add_whole_or_unknown(hvt_text *text, const char *key, uint16_t value) {
    hvt_json_decimal(text, key, value, 0, value != 0);
}

static void add_hertz(hvt_text *text, const char *key, uint16_t hz_q4) {
    hvt_json_decimal(text, key, (hz_q4 * 10 + 8) / 16, 1, hz_q4 != 0);
}

static void add_model_id(hvt_text *text, const char *key, uint64_t id) {
    hvt_json_key(text, key);
    hvt_text_add(text, "\"0x");
    hvt_text_hex(text, id, 16);
    hvt_text_byte(text, '"');
}

#define ADD_NUMBER(form, key, value) add_##form(text, key, value);
#define ADD_WORDS(form, key, value, ...)                                                           \
    {                                                                                              \
        static const char *const words[] = {__VA_ARGS__};                                          \
        add_##form(text, key, words, COUNT(words), value);                                         \
    }

static void add_own_counts(hvt_text *text, const hvt_record *record, const hvt_names *names) {
    for (int own = 0; own < HVT_MOST_OWN_CLASSES; own++) {
        char key[HVT_NAME_BYTES + 2];
        const size_t size = strlen(names->classes[own]);
        if (size > 0) {
            memcpy(key, names->classes[own], size);
            memcpy(key + size, "_s", sizeof "_s");
            hvt_json_whole(text, key, record->own_counts[own]);
        }
    }
}

static void add_wingbeats(hvt_text *text, const hvt_wingbeats *wingbeats) {
    hvt_json_key(text, "wingbeats");
    hvt_text_byte(text, '{');
    add_hertz(text, "worker_hz", wingbeats->worker_hz_q4);
    hvt_json_whole(text, "heard_s", wingbeats->heard_s);
    hvt_json_key(text, "seconds");
    for (int bin = 0; bin < HVT_WINGBEAT_BINS; bin++) {
        hvt_text_byte(text, bin == 0 ? '[' : ',');
        hvt_text_number(text, (uint32_t)wingbeats->bins[bin] * wingbeats->seconds_per_count, 1);
    }
    hvt_text_add(text, "]}");
}

static void add_values(hvt_text *text, const hvt_values *values, const hvt_names *names) {
    hvt_json_key(text, "values");
    hvt_text_byte(text, '{');
    for (int place = 0; place < HVT_MOST_VALUES; place++) {
        if (values->thousandths[place] != HVT_NO_VALUE) {
            hvt_json_decimal(text, names->values[place], values->thousandths[place], 3, true);
        }
    }
    hvt_text_byte(text, '}');
}

/* The keys are the columns of a pulled log. */
void hvt_payloads_publish_record(const hvt_uplink_context *context, const hvt_record *record,
                                 const hvt_names *names) {
    hvt_text *const text = begin_own(context, "/record");
    const hvt_record fields = hvt_record_without_body(record);
    HVT_RECORD_FIELDS(&fields, ADD_NUMBER, ADD_WORDS)
    if (hvt_record_is_burst(record)) {
        add_own_counts(text, record, names);
    } else if (record->kind == HVT_RECORD_KIND_WINGBEATS) {
        add_wingbeats(text, HVT_RECORD_BODY(record, const hvt_wingbeats));
    } else if (record->kind == HVT_RECORD_KIND_VALUES) {
        add_values(text, HVT_RECORD_BODY(record, const hvt_values), names);
    }
    end_own(text);
}
