/* Time, identity and memory. */
#include <stdlib.h>

#include "esp_cpu.h"
#include "esp_err.h"
#include "esp_mac.h"
#include "esp_rom_sys.h"
#include "esp_system.h"
#include "esp_timer.h"
#include "freertos/FreeRTOS.h"
#include "freertos/task.h"

#include "board.h"

/* The project's tools/prepare_build.py writes this header. */
#if __has_include("hvt_source_hash.h")
#include "hvt_source_hash.h"
#else
#define HVT_SOURCE_HASH "0000000000000000"
#endif

const char *hvt_board_source_hash(void) {
    return HVT_SOURCE_HASH;
}

uint32_t hvt_board_cycles(void) {
    return esp_cpu_get_cycle_count();
}

uint32_t hvt_board_cycles_per_us(void) {
    return esp_rom_get_cpu_ticks_per_us();
}

uint32_t hvt_board_stack_free_bytes(void) {
    /* Unlike other ports of FreeRTOS, ESP-IDF's counts in bytes. */
    return uxTaskGetStackHighWaterMark(NULL);
}

uint32_t hvt_board_lowest_free_heap_bytes(void) {
    return esp_get_minimum_free_heap_size();
}

uint64_t hvt_board_uptime_ms(void) {
    return (uint64_t)esp_timer_get_time() / 1000;
}

void hvt_board_idle(uint32_t ms) {
    vTaskDelay(pdMS_TO_TICKS(ms));
}

void hvt_board_unique_id(uint8_t id[6]) {
    ESP_ERROR_CHECK(esp_efuse_mac_get_default(id));
}

/* From the heap, since the classic ESP32 has less room for static data than these take. */
static uint8_t *pages[HVT_CAPTURE_PAGE_LIMIT];

void hvt_board_capture_release(void) {
    for (size_t index = 0; index < HVT_CAPTURE_PAGE_LIMIT; index++) {
        free(pages[index]);
        pages[index] = NULL;
    }
}

uint8_t *hvt_board_capture_page(size_t index) {
    if (index >= HVT_CAPTURE_PAGE_LIMIT) {
        return NULL;
    }
    if (!pages[index]) {
        pages[index] = malloc(HVT_CAPTURE_PAGE_BYTES);
    }
    return pages[index];
}
