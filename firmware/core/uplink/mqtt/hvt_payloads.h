/* The messages that go to a broker. Each call publishes one, and needs hvt_mqtt_can_publish. Topics
 * hold the chip's id and never the hive's name, which may be any text and may change. */
#ifndef HVT_PAYLOADS_H
#define HVT_PAYLOADS_H

#include "storage/hvt_record.h"
#include "uplink/hvt_uplink.h"
#include "uplink/mqtt/hvt_text.h"

/* Twelve hexadecimal digits. */
void hvt_payloads_add_sensor_id(hvt_text *text);

/* What the user's own code has measured within the last day. An unused place has no name. */
typedef struct {
    char names[HVT_MOST_VALUES][HVT_NAME_BYTES];
    int32_t thousandths[HVT_MOST_VALUES];
} hvt_latest_values;

/* How many entities Home Assistant may be told of. */
int hvt_payloads_entity_count(void);
/* False, and nothing is published, for one that this sensor does not have. */
bool hvt_payloads_publish_entity(const hvt_uplink_context *context, const hvt_latest_values *latest,
                                 const char *discovery_prefix, int number);

void hvt_payloads_publish_state(const hvt_uplink_context *context, const hvt_latest_values *latest);
void hvt_payloads_publish_record(const hvt_uplink_context *context, const hvt_record *record,
                                 const hvt_names *names);

#endif
