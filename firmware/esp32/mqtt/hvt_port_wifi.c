/* Joining a network, and asking it the time. */
#include <stdatomic.h>
#include <string.h>
#include <sys/time.h>

#include "esp_event.h"
#include "esp_netif.h"
#include "esp_netif_sntp.h"
#include "esp_wifi.h"

#include "hvt_port_radio.h"
#include "hvt_port_socket.h"
#include "uplink/hvt_radio.h"

static atomic_int state;
static bool initialised, started, asking_time;

static uint8_t failure_of(uint8_t reason) {
    switch (reason) {
    case WIFI_REASON_MIC_FAILURE:
    case WIFI_REASON_4WAY_HANDSHAKE_TIMEOUT:
    case WIFI_REASON_AUTH_FAIL:
    case WIFI_REASON_HANDSHAKE_TIMEOUT:
    case WIFI_REASON_NO_AP_FOUND_W_COMPATIBLE_SECURITY:
    case WIFI_REASON_NO_AP_FOUND_IN_AUTHMODE_THRESHOLD:
        return HVT_UPLOAD_WRONG_WIFI_PASSWORD;
    default:
        return HVT_UPLOAD_NO_NETWORK;
    }
}

/* Runs in the event loop's task. */
static void on_event(void *unused, esp_event_base_t base, int32_t id, void *data) {
    (void)unused;
    (void)id;
    if (base == IP_EVENT) {
        atomic_store(&state, HVT_UPLOAD_DONE);
        return;
    }
    /* Leaving is the echo of an earlier attempt's end. */
    const uint8_t reason = ((const wifi_event_sta_disconnected_t *)data)->reason;
    if (reason != WIFI_REASON_ASSOC_LEAVE) {
        atomic_store(&state, failure_of(reason));
    }
}

/* ESP-IDF cannot take its network stack down again, so this part is done once in a boot. */
static bool start_stack(void) {
    static bool tried, is_up;
    if (!tried) {
        tried = true;
        is_up = hvt_port_prepare_radio() && esp_netif_init() == ESP_OK &&
                esp_event_loop_create_default() == ESP_OK && esp_netif_create_default_wifi_sta() &&
                esp_event_handler_register(WIFI_EVENT, WIFI_EVENT_STA_DISCONNECTED, on_event,
                                           NULL) == ESP_OK &&
                esp_event_handler_register(IP_EVENT, IP_EVENT_STA_GOT_IP, on_event, NULL) == ESP_OK;
    }
    return is_up;
}

static bool start(const hvt_wifi *wifi) {
    wifi_init_config_t driver = WIFI_INIT_CONFIG_DEFAULT();
    driver.nvs_enable = false; /* or the driver would keep a second copy of the password */
    /* With a password, the driver's default is to accept nothing weaker than WPA2. */
    wifi_config_t config = {.sta = {.scan_method = WIFI_ALL_CHANNEL_SCAN,
                                    .sort_method = WIFI_CONNECT_AP_BY_SIGNAL,
                                    .sae_pwe_h2e = WPA3_SAE_PWE_BOTH}};
    memcpy(config.sta.ssid, wifi->ssid, sizeof config.sta.ssid);
    memcpy(config.sta.password, wifi->password, sizeof config.sta.password);
    initialised = initialised || (start_stack() && esp_wifi_init(&driver) == ESP_OK);
    /* Without power saving the answers come sooner, and the radio is off sooner. */
    return initialised && esp_wifi_set_mode(WIFI_MODE_STA) == ESP_OK &&
           esp_wifi_set_config(WIFI_IF_STA, &config) == ESP_OK &&
           esp_wifi_set_ps(WIFI_PS_NONE) == ESP_OK && esp_wifi_start() == ESP_OK;
}

void hvt_board_wifi_join(const hvt_wifi *wifi) {
    started = started || start(wifi);
    atomic_store(&state, HVT_UPLOAD_UNDER_WAY);
    if (!started || esp_wifi_connect() != ESP_OK) {
        atomic_store(&state, HVT_UPLOAD_RADIO_FAILED);
    }
}

uint8_t hvt_board_wifi_state(void) {
    return (uint8_t)atomic_load(&state);
}

void hvt_board_time_ask(const char *server) {
    const esp_sntp_config_t config = ESP_NETIF_SNTP_DEFAULT_CONFIG(server);
    asking_time = esp_netif_sntp_init(&config) == ESP_OK;
}

uint64_t hvt_board_time_answer_ms(void) {
    struct timeval now;
    if (!asking_time || esp_netif_sntp_sync_wait(0) != ESP_OK || gettimeofday(&now, NULL) != 0) {
        return 0;
    }
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_usec / 1000;
}

void hvt_board_radio_off(void) {
    hvt_port_socket_close();
    if (asking_time) {
        esp_netif_sntp_deinit();
    }
    if (started) {
        esp_wifi_stop();
    }
    if (initialised) {
        esp_wifi_deinit();
    }
    initialised = started = asking_time = false;
}
