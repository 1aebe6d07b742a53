#include "esp_err.h"
#include "esp_task_wdt.h"

#include "app/hvt_sensor.h"
#include "board.h"
#include "hvt_port.h"

void app_main(void) {
    ESP_ERROR_CHECK(esp_task_wdt_add(NULL));
    hvt_board_mic_stop();
    hvt_board_led(false);
    hvt_port_serial_open();
    hvt_sensor_boot();
    for (;;) {
        const uint32_t sleep_ms = hvt_sensor_step();
        if (sleep_ms > 0) {
            hvt_port_sleep(sleep_ms);
        }
        ESP_ERROR_CHECK(esp_task_wdt_reset());
    }
}
