/* A controller that completes each command with HCI_STATUS, and is busy at every other look. */
#include <string.h>

#include "radio.h"
#include "world.h"

struct stream_buffer {
    uint8_t bytes[1024];
    size_t size, capacity;
};

static bool initialised, has_room;
static const esp_vhci_host_callback_t *host;

esp_err_t esp_bt_controller_init(esp_bt_controller_config_t *config) {
    REQUIRE(config->magic && world_nvs_is_open && !initialised, "it starts once, after NVS");
    initialised = true;
    return ESP_OK;
}

esp_err_t esp_bt_controller_enable(int mode) {
    REQUIRE(initialised && !world_bluetooth_is_on && mode == ESP_BT_MODE_BLE, "init comes first");
#if CONFIG_IDF_TARGET_ESP32C6
    REQUIRE(world_pins[3].output && !world_pins[3].high && world_pins[14].output &&
                !world_pins[14].high,
            "the XIAO's antenna is connected only while GPIO3 and GPIO14 are low");
#endif
    world_bluetooth_is_on = !world_setting("CONTROLLER_FAILS", 0);
    return world_bluetooth_is_on ? ESP_OK : ESP_ERR_NO_MEM;
}

esp_err_t esp_bt_controller_disable(void) {
    REQUIRE(world_bluetooth_is_on, "only an enabled controller is disabled");
    world_bluetooth_is_on = false;
    return ESP_OK;
}

esp_err_t esp_bt_controller_deinit(void) {
    REQUIRE(initialised && !world_bluetooth_is_on, "it is disabled first");
    initialised = false;
    return ESP_OK;
}

esp_err_t esp_vhci_host_register_callback(const esp_vhci_host_callback_t *callbacks) {
    REQUIRE(world_bluetooth_is_on, "callbacks need an enabled controller");
    host = callbacks;
    return ESP_OK;
}

bool esp_vhci_host_check_send_available(void) {
    REQUIRE(world_bluetooth_is_on, "the controller is off");
    return has_room = !has_room;
}

void esp_vhci_host_send_packet(uint8_t *data, uint16_t size) {
    REQUIRE(has_room && data[0] == 1 && size == 4 + data[3], "one whole command, when it has room");
    world_note(data, size);
    uint8_t other[] = {4, 0xFF, 1, 0};
    uint8_t complete[] = {4, 0x0E, 4, 1, data[1], data[2], (uint8_t)world_setting("HCI_STATUS", 0)};
    host->notify_host_recv(other, sizeof other);
    host->notify_host_recv(complete, sizeof complete);
    host->notify_host_send_available();
}

StreamBufferHandle_t xStreamBufferCreate(size_t size, size_t trigger) {
    static struct stream_buffer buffer;
    REQUIRE(!buffer.capacity && trigger <= size && size <= sizeof buffer.bytes, "one buffer");
    buffer.capacity = size;
    return &buffer;
}

int xStreamBufferReset(StreamBufferHandle_t buffer) {
    buffer->size = 0;
    return pdPASS;
}

size_t xStreamBufferSpacesAvailable(StreamBufferHandle_t buffer) {
    return buffer->capacity - buffer->size;
}

size_t xStreamBufferSend(StreamBufferHandle_t buffer, const void *bytes, size_t size,
                         TickType_t wait) {
    REQUIRE(wait == 0 && size <= xStreamBufferSpacesAvailable(buffer), "half an event is junk");
    memcpy(buffer->bytes + buffer->size, bytes, size);
    buffer->size += size;
    return size;
}

size_t xStreamBufferReceive(StreamBufferHandle_t buffer, void *bytes, size_t size,
                            TickType_t wait) {
    REQUIRE(wait == 0, "the main task never waits for the controller");
    size = size < buffer->size ? size : buffer->size;
    memcpy(bytes, buffer->bytes, size);
    memmove(buffer->bytes, buffer->bytes + size, buffer->size -= size);
    return size;
}
