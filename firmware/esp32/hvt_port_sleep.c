/* Deep sleep, and what lasts through it. */
#include "esp_attr.h"
#include "esp_err.h"
#include "esp_rtc_time.h"
#include "esp_sleep.h"
#include "esp_system.h"
#include "esp_timer.h"

#include "board.h"
#include "hvt_port.h"

static RTC_NOINIT_ATTR uint64_t retained[HVT_RETAINED_BYTES / sizeof(uint64_t)];

/* How far the board's clock is ahead of the RTC, and its complement as a check. Awake, the clock
 * follows the crystal, while the RTC's oscillator drifts; this keeps it from jumping at a boot. */
static RTC_NOINIT_ATTR int64_t lead_us;
static RTC_NOINIT_ATTR int64_t lead_check;

hvt_reset_cause hvt_board_reset_cause(void) {
    switch (esp_reset_reason()) {
    case ESP_RST_POWERON:
    case ESP_RST_EXT:
        return HVT_RESET_POWER_ON;
    case ESP_RST_DEEPSLEEP:
        return HVT_RESET_WAKE;
    case ESP_RST_BROWNOUT:
    case ESP_RST_PWR_GLITCH:
        return HVT_RESET_BROWN_OUT;
    case ESP_RST_PANIC:
    case ESP_RST_CPU_LOCKUP:
        return HVT_RESET_CRASH;
    case ESP_RST_INT_WDT:
    case ESP_RST_TASK_WDT:
    case ESP_RST_WDT:
        return HVT_RESET_WATCHDOG;
    default:
        return HVT_RESET_OTHER;
    }
}

void *hvt_board_retained(void) {
    return retained;
}

/* Not gettimeofday, which SNTP would set. */
uint64_t hvt_board_clock_ms(void) {
    static bool started;
    static int64_t boot_us;
    const int64_t rtc_us = (int64_t)esp_rtc_get_time_us(), awake_us = esp_timer_get_time();
    if (!started) {
        const bool lead_holds = hvt_board_reset_cause() != HVT_RESET_POWER_ON &&
                                lead_check == ~lead_us && lead_us >= -rtc_us;
        boot_us = rtc_us + (lead_holds ? lead_us : 0) - awake_us;
        started = true;
    }
    lead_us = boot_us + awake_us - rtc_us;
    lead_check = ~lead_us;
    return (uint64_t)(boot_us + awake_us) / 1000;
}

void hvt_port_sleep(uint32_t ms) {
    (void)hvt_board_clock_ms(); /* brings the lead up to date */
    hvt_port_hold_outputs();
    esp_deep_sleep_disable_rom_logging();
    ESP_ERROR_CHECK(esp_sleep_enable_timer_wakeup((uint64_t)ms * 1000));
    esp_deep_sleep_start();
}
