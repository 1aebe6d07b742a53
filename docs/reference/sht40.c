/* Logs temperature and humidity from an SHT40. Copy this file over your project's src/user/user.c.
 *
 * On the XIAO ESP32C3, the SHT40's SDA goes to D2, SCL to D7, VIN to 3V3 and GND to GND. Choose a
 * breakout without a power LED, which would draw more than the whole sleeping sensor. */
#include "driver/i2c_master.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"
#include "hvt_user.h"

static bool measure(i2c_master_dev_handle_t sht40, uint8_t answer[6]) {
    const uint8_t command = 0xFD;
    if (i2c_master_transmit(sht40, &command, 1, 50) != ESP_OK) {
        return false;
    }
    vTaskDelay(pdMS_TO_TICKS(10));
    return i2c_master_receive(sht40, answer, 6, 50) == ESP_OK;
}

void hvt_user_after_burst(const hvt_record *burst) {
    (void)burst;
    const i2c_master_bus_config_t wires = {
        .i2c_port = -1, .sda_io_num = 4, .scl_io_num = 20, .clk_source = I2C_CLK_SRC_DEFAULT};
    const i2c_device_config_t address = {.device_address = 0x44, .scl_speed_hz = 100000};
    i2c_master_bus_handle_t bus;
    i2c_master_dev_handle_t sht40;
    uint8_t answer[6];
    if (i2c_new_master_bus(&wires, &bus) != ESP_OK) {
        return;
    }
    if (i2c_master_bus_add_device(bus, &address, &sht40) == ESP_OK) {
        if (measure(sht40, answer)) {
            hvt_user_set_value("temperature_c", -45 + 175.0 * (answer[0] << 8 | answer[1]) / 65535);
            hvt_user_set_value("humidity_percent",
                               -6 + 125.0 * (answer[3] << 8 | answer[4]) / 65535);
        }
        i2c_master_bus_rm_device(sht40);
    }
    i2c_del_master_bus(bus);
}
