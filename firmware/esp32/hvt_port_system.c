/* Time, identity and memory. */
#include <stdlib.h>

#include "esp_err.h"
#include "esp_mac.h"
#include "esp_timer.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"

#include "board.h"

uint64_t hvt_board_uptime_ms(void) {
    return (uint64_t)esp_timer_get_time() / 1000;
}

void hvt_board_idle(uint32_t ms) {
    vTaskDelay(pdMS_TO_TICKS(ms));
}

void hvt_board_unique_id(uint8_t id[6]) {
    ESP_ERROR_CHECK(esp_efuse_mac_get_default(id));
}

uint8_t *hvt_board_capture_page(size_t index) {
    /* From the heap, since the classic ESP32 has less room for static data than these take. */
    static uint8_t *pages[HVT_CAPTURE_PAGE_LIMIT];
    if (index >= HVT_CAPTURE_PAGE_LIMIT) {
        return NULL;
    }
    if (!pages[index]) {
        pages[index] = malloc(HVT_CAPTURE_PAGE_BYTES);
    }
    return pages[index];
}
