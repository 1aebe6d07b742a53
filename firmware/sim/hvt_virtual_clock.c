/* Time, sleep and resets, and how long each part draws current. */
#include <string.h>

#include "app/hvt_sensor.h"
#include "hvt_virtual.h"

#define MILLION 1000000

hvt_usage hvt_virtual_usage;

static uint64_t now_ms, boot_ms, limit_ms;
static bool at_limit;

static struct {
    bool asleep;
    uint64_t wake_ms;
    uint64_t clock_at_boot_ms;
    hvt_reset_cause cause;
    bool led;
} chip;

static uint64_t retained[HVT_RETAINED_BYTES / sizeof(uint64_t)];

static void boot(hvt_reset_cause cause) {
    chip.cause = cause;
    chip.asleep = chip.led = false;
    boot_ms = now_ms;
    hvt_virtual_usage.boots++;
    hvt_virtual_serial_reset();
    hvt_virtual_mic_reset();
    hvt_virtual_radio_reset();
    hvt_sensor_boot();
}

void hvt_virtual_reset(hvt_reset_cause cause) {
    if (cause == HVT_RESET_POWER_ON) {
        chip.clock_at_boot_ms = 0;
        memset(retained, 0xA5, sizeof retained);
    } else if (chip.asleep) {
        chip.clock_at_boot_ms -= chip.wake_ms - now_ms;
    } else {
        chip.clock_at_boot_ms = hvt_board_clock_ms();
    }
    boot(cause);
}

static void pass(uint64_t ms) {
    at_limit = limit_ms - now_ms <= ms;
    ms = at_limit ? limit_ms - now_ms : ms;
    now_ms += ms;
    hvt_virtual_usage.radio_while_listening += hvt_virtual_radio_is_on() && hvt_virtual_mic_is_on();
    if (hvt_virtual_setup.powered && !hvt_virtual_setup.plugged_in) {
        hvt_virtual_usage.asleep_ms += chip.asleep ? ms : 0;
        hvt_virtual_usage.awake_ms += chip.asleep ? 0 : ms;
        hvt_virtual_usage.microphone_ms += hvt_virtual_mic_is_on() ? ms : 0;
        hvt_virtual_usage.radio_ms += hvt_virtual_radio_is_on() ? ms : 0;
    }
}

void hvt_virtual_step(void) {
    if (!hvt_virtual_setup.powered) {
        pass(limit_ms - now_ms);
    } else if (chip.asleep) {
        pass(chip.wake_ms - now_ms);
        if (now_ms == chip.wake_ms) {
            boot(HVT_RESET_WAKE);
        }
    } else {
        const uint64_t sleep_ms = hvt_sensor_step();
        if (sleep_ms > 0) {
            chip.asleep = true;
            chip.clock_at_boot_ms = hvt_board_clock_ms() + sleep_ms;
            chip.wake_ms =
                now_ms + sleep_ms * MILLION / (uint32_t)(MILLION + hvt_virtual_setup.fast_ppm);
        }
    }
}

bool hvt_virtual_is_awake(void) {
    return hvt_virtual_setup.powered && !chip.asleep;
}

bool hvt_virtual_led(void) {
    return chip.led;
}

uint64_t hvt_virtual_clock_now_ms(void) {
    return now_ms;
}

void hvt_virtual_clock_limit(uint64_t until_ms) {
    limit_ms = until_ms > now_ms ? until_ms : now_ms;
    at_limit = false;
}

bool hvt_virtual_clock_at_limit(void) {
    return at_limit;
}

uint64_t hvt_board_uptime_ms(void) {
    return now_ms - boot_ms;
}

uint64_t hvt_board_clock_ms(void) {
    return chip.clock_at_boot_ms + hvt_board_uptime_ms();
}

void hvt_board_idle(uint32_t ms) {
    pass(ms);
}

hvt_reset_cause hvt_board_reset_cause(void) {
    return chip.cause;
}

void *hvt_board_retained(void) {
    return retained;
}

uint16_t hvt_board_battery_mv(void) {
    return hvt_virtual_setup.battery_mv;
}

void hvt_board_led(bool on) {
    chip.led = on;
}

bool hvt_board_host_present(void) {
    return hvt_virtual_setup.plugged_in && !hvt_virtual_setup.has_baud;
}
