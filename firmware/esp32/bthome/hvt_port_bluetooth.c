/* The Bluetooth controller alone: the core speaks HCI to it, so no host stack is linked. */
#include "esp_bt.h"
#include "freertos/FreeRTOS.h"
#include "freertos/stream_buffer.h"

#include "hvt_port_radio.h"
#include "uplink/hvt_radio.h"

#define EVENT_BUFFER_BYTES 512

static StreamBufferHandle_t events;
static bool initialised, enabled;

static void on_ready(void) {}

/* Runs in the controller's task. */
static int on_packet(uint8_t *bytes, uint16_t size) {
    if (xStreamBufferSpacesAvailable(events) >= size) {
        xStreamBufferSend(events, bytes, size, 0);
    }
    return 0;
}

bool hvt_board_bluetooth_on(void) {
    static const esp_vhci_host_callback_t callbacks = {on_ready, on_packet};
    esp_bt_controller_config_t config = BT_CONTROLLER_INIT_CONFIG_DEFAULT();
    if (!events) {
        events = xStreamBufferCreate(EVENT_BUFFER_BYTES, 1);
    }
    initialised = events && xStreamBufferReset(events) && hvt_port_prepare_radio() &&
                  esp_bt_controller_init(&config) == ESP_OK;
    enabled = initialised && esp_bt_controller_enable(ESP_BT_MODE_BLE) == ESP_OK;
    return enabled && esp_vhci_host_register_callback(&callbacks) == ESP_OK;
}

int hvt_board_radio_write(const uint8_t *bytes, size_t size) {
    if (!esp_vhci_host_check_send_available()) {
        return 0;
    }
    esp_vhci_host_send_packet((uint8_t *)bytes, (uint16_t)size);
    return (int)size;
}

int hvt_board_radio_read(uint8_t *bytes, size_t capacity) {
    return (int)xStreamBufferReceive(events, bytes, capacity, 0);
}

void hvt_board_radio_off(void) {
    if (enabled) {
        esp_bt_controller_disable();
    }
    if (initialised) {
        esp_bt_controller_deinit();
    }
    initialised = enabled = false;
}
