/* What an uplink needs from a board. A port implements the part for its radio, and makes no
 * decisions. No call waits for the network. */
#ifndef HVT_RADIO_H
#define HVT_RADIO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "formats/hvt_uplinks.h"

/* These two move the bytes of the open socket, or of the Bluetooth controller. Each returns how
 * many it moved, which may be none, or -1 once the other end is gone. */
int hvt_board_radio_write(const uint8_t *bytes, size_t size);
int hvt_board_radio_read(uint8_t *bytes, size_t capacity);

/* Ends whatever is under way. Harmless when the radio is off. */
void hvt_board_radio_off(void);

/* The controller then takes and gives HCI packets, each after its type byte. A write is one whole
 * packet. False if the driver refuses. */
bool hvt_board_bluetooth_on(void);

/* Switches Wi-Fi on and tries once. It may be called again after a failure. */
void hvt_board_wifi_join(const hvt_wifi *wifi);
/* HVT_UPLOAD_UNDER_WAY, HVT_UPLOAD_DONE once there is an address, or the failure. */
uint8_t hvt_board_wifi_state(void);

/* Asks by SNTP. `server` lasts until the radio is off. */
void hvt_board_time_ask(const char *server);
/* The Unix time at this moment, or 0 until the server has answered. */
uint64_t hvt_board_time_answer_ms(void);

typedef struct {
    const char *host;
    uint16_t port;
    bool tls;
    const char *ca_certificate; /* PEM, or empty for the public authorities */
    uint32_t time_s;            /* for the certificate's dates */
} hvt_endpoint;

/* Closes any earlier socket. With TLS, it succeeds only if the certificate leads to the authority
 * and names the host. */
void hvt_board_socket_open(const hvt_endpoint *endpoint);
/* HVT_UPLOAD_UNDER_WAY, HVT_UPLOAD_DONE once it is open, or the failure. */
uint8_t hvt_board_socket_state(void);

#endif
