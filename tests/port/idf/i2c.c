/* The I2C master driver, and an SHT40 at 25 degrees and 44 %, unless I2C_ABSENT is set. */
#include <string.h>

#include "generated/hvt_hardware.h"
#include "world.h"

static struct i2c_bus {
    bool open;
} only_bus;

static struct i2c_device {
    bool added;
    uint64_t ready_us;
} sht40;

static bool is_free(int gpio) {
    return gpio != HVT_PIN_SCK && gpio != HVT_PIN_WS && gpio != HVT_PIN_SD &&
           gpio != HVT_PIN_POWER && gpio != HVT_PIN_BATTERY;
}

esp_err_t i2c_new_master_bus(const i2c_master_bus_config_t *config, i2c_master_bus_handle_t *bus) {
    REQUIRE(!only_bus.open, "the chip has one controller");
    REQUIRE(is_free(config->sda_io_num) && is_free(config->scl_io_num), "the pins are free");
    only_bus.open = true;
    *bus = &only_bus;
    return ESP_OK;
}

esp_err_t i2c_master_bus_add_device(i2c_master_bus_handle_t bus, const i2c_device_config_t *config,
                                    i2c_master_dev_handle_t *device) {
    REQUIRE(bus->open && config->device_address == 0x44, "an SHT40 is at 0x44");
    sht40.added = true;
    *device = &sht40;
    return ESP_OK;
}

esp_err_t i2c_master_transmit(i2c_master_dev_handle_t device, const uint8_t *bytes, size_t size,
                              int timeout_ms) {
    REQUIRE(size == 1 && bytes[0] == 0xFD && timeout_ms > 0, "0xFD starts a measurement");
    device->ready_us = world_us + 8300;
    return world_setting("I2C_ABSENT", 0) ? ESP_ERR_INVALID_STATE : ESP_OK;
}

esp_err_t i2c_master_receive(i2c_master_dev_handle_t device, uint8_t *bytes, size_t size,
                             int timeout_ms) {
    REQUIRE(size == 6 && world_us >= device->ready_us && timeout_ms > 0, "measuring takes 8.3 ms");
    memcpy(bytes, "\x66\x66\x93\x66\x66\x93", size);
    return ESP_OK;
}

esp_err_t i2c_master_bus_rm_device(i2c_master_dev_handle_t device) {
    device->added = false;
    return ESP_OK;
}

esp_err_t i2c_del_master_bus(i2c_master_bus_handle_t bus) {
    REQUIRE(!sht40.added, "a bus is deleted after its devices");
    bus->open = false;
    return ESP_OK;
}
