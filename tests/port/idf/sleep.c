/* Resets, the RTC and deep sleep. RTC memory lives on between runs in the file `rtc`. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "generated/hvt_hardware.h"
#include "world.h"

extern char __start_rtc_noinit[], __stop_rtc_noinit[];
static uint64_t wake_after_us;
#if SOC_GPIO_SUPPORT_HOLD_SINGLE_IO_IN_DSLP
static bool holds_last = true;
#else
static bool holds_last;
#endif

static size_t rtc_bytes(void) {
    return (size_t)(__stop_rtc_noinit - __start_rtc_noinit);
}

__attribute__((constructor)) static void restore_rtc_memory(void) {
    REQUIRE(rtc_bytes() <= 7 * 1024, "RTC memory has 8 KB, of which ESP-IDF needs some");
    for (int gpio = 0; gpio < 64; gpio++) {
        world_pins[gpio].held = esp_reset_reason() == ESP_RST_DEEPSLEEP;
    }
    memset(__start_rtc_noinit, 0xA5, rtc_bytes());
    FILE *file = fopen("rtc", "rb");
    if (file) {
        REQUIRE(fread(__start_rtc_noinit, rtc_bytes(), 1, file), "the file is whole");
        fclose(file);
    }
}

__attribute__((destructor)) static void save_rtc_memory(void) {
    FILE *file = fopen("rtc", "wb");
    fwrite(__start_rtc_noinit, rtc_bytes(), 1, file);
    fclose(file);
}

esp_reset_reason_t esp_reset_reason(void) {
    return (esp_reset_reason_t)world_setting("RESET_REASON", ESP_RST_POWERON);
}

uint64_t esp_rtc_get_time_us(void) {
    return (uint64_t)world_setting("RTC_MS", 0) * 1000 +
           world_us * (uint64_t)world_setting("RTC_SPEED_PERCENT", 100) / 100;
}

void gpio_deep_sleep_hold_en(void) {
    holds_last = true;
}

void esp_deep_sleep_disable_rom_logging(void) {}

esp_err_t esp_sleep_enable_timer_wakeup(uint64_t us) {
    wake_after_us = us;
    return ESP_OK;
}

static bool rests_at(int gpio, bool high) {
    return gpio < 0 || (holds_last && world_pins[gpio].held && world_pins[gpio].output &&
                        !world_pins[gpio].clocked && world_pins[gpio].high == high);
}

void esp_deep_sleep_start(void) {
    REQUIRE(wake_after_us, "without a wake-up source the chip sleeps for ever");
    REQUIRE(rests_at(HVT_PIN_POWER, false) && rests_at(HVT_PIN_SCK, false) &&
                rests_at(HVT_PIN_WS, false) && rests_at(HVT_PIN_LED, HVT_LED_ACTIVE_LOW),
            "a pin that is not held floats in deep sleep");
    printf("%llu\n", (unsigned long long)wake_after_us);
    exit(0);
}
