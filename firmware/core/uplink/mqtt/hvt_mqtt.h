/* The part of MQTT 5 and 3.1.1 that a publisher needs, at QoS 1, on the board's open socket. Only
 * version 5 tells a publisher that the broker has thrown a message away. */
#ifndef HVT_MQTT_H
#define HVT_MQTT_H

#include "uplink/mqtt/hvt_text.h"

/* The most messages that are on their way at once. */
#define HVT_MQTT_WINDOW 8

/* Starts a clean session. An empty user name logs in as nobody. */
void hvt_mqtt_connect(const char *client, const char *user, const char *password, bool version_5);

/* After a failure: the broker may only have refused version 5. */
bool hvt_mqtt_should_try_old_version(void);
bool hvt_mqtt_is_version_5(void);

/* Moves bytes both ways. HVT_UPLOAD_UNDER_WAY until the broker has accepted the session, then
 * HVT_UPLOAD_DONE, or else the failure. */
uint8_t hvt_mqtt_pump(void);

bool hvt_mqtt_can_publish(void);

/* A message is these three calls, with its topic and then its payload written between them. */
hvt_text *hvt_mqtt_begin_topic(void);
void hvt_mqtt_begin_payload(void);
void hvt_mqtt_publish(bool retain);

/* Counts of this session's messages. One counts as acknowledged once all before it are too. */
uint32_t hvt_mqtt_published(void);
uint32_t hvt_mqtt_acknowledged(void);

/* True if the broker did not take this message. Ask before publishing any more. */
bool hvt_mqtt_was_rejected(uint32_t message);

/* Only once all are acknowledged. */
void hvt_mqtt_disconnect(void);

#endif
