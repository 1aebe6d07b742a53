/* Virtual time, the watchdog and the pins. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "generated/hvt_hardware.h"
#include "world.h"

uint64_t world_us;
world_pin world_pins[64];
static bool watched;
static uint64_t fed_us;

void double_fail(const char *rule) {
    fprintf(stderr, "Broken rule: %s\n", rule);
    exit(3);
}

long world_setting(const char *name, long otherwise) {
    const char *text = getenv(name);
    return text ? atol(text) : otherwise;
}

void world_pass_us(uint64_t us) {
    world_us += us;
    REQUIRE(!watched || world_us - fed_us < CONFIG_ESP_TASK_WDT_TIMEOUT_S * 1000000ULL,
            "the watchdog must be fed");
    world_run_dma();
    world_run_serial(us);
    if (world_run_radio) {
        world_run_radio();
    }
}

void vTaskDelay(TickType_t ticks) {
    REQUIRE(ticks > 0, "a delay of no ticks lets no lower task run");
    world_pass_us(ticks * 1000000ULL / CONFIG_FREERTOS_HZ);
}

int64_t esp_timer_get_time(void) {
    return (int64_t)world_us;
}

uint32_t esp_rom_get_cpu_ticks_per_us(void) {
    return 80;
}

uint32_t esp_cpu_get_cycle_count(void) {
    return (uint32_t)(world_us * esp_rom_get_cpu_ticks_per_us());
}

unsigned uxTaskGetStackHighWaterMark(void *task) {
    REQUIRE(!task, "the core runs on the calling task");
    return 5000;
}

uint32_t esp_get_minimum_free_heap_size(void) {
    return 200000;
}

esp_err_t esp_task_wdt_add(void *task) {
    REQUIRE(!task && !watched, "a task subscribes to the watchdog once");
    watched = true;
    fed_us = world_us;
    return ESP_OK;
}

esp_err_t esp_task_wdt_reset(void) {
    REQUIRE(watched, "only a subscribed task may feed the watchdog");
    fed_us = world_us;
    world_between_steps();
    return ESP_OK;
}

esp_err_t esp_efuse_mac_get_default(uint8_t *mac) {
    memcpy(mac, "\x24\x0a\xc4\x01\x02\x03", 6);
    return ESP_OK;
}

void world_check_mic_supply(void) {
#if HVT_PIN_POWER >= 0
    const world_pin supply = world_pins[HVT_PIN_POWER];
    const world_pin sck = world_pins[HVT_PIN_SCK];
    const world_pin ws = world_pins[HVT_MIC_IS_PDM ? HVT_PIN_SCK : HVT_PIN_WS];
    REQUIRE((supply.output && supply.high && !supply.held && world_us > supply.raised_us) ||
                !(sck.clocked || sck.high || ws.clocked || ws.high),
            "a microphone without its supply must have both clocks low");
#endif
}

static world_pin *output_pin(gpio_num_t gpio) {
    REQUIRE(GPIO_IS_VALID_OUTPUT_GPIO(gpio), "only an output pin has a level, pulls or a hold");
    return &world_pins[gpio];
}

esp_err_t gpio_config(const gpio_config_t *config) {
    REQUIRE(config->pin_bit_mask, "gpio_config needs a pin");
    for (int gpio = 0; gpio < 64; gpio++) {
        if (config->pin_bit_mask >> gpio & 1) {
            const bool output = config->mode == GPIO_MODE_OUTPUT;
            world_pin *pin = output || config->pull_down_en ? output_pin(gpio) : &world_pins[gpio];
            pin->output = output;
            pin->clocked = false;
            pin->pulled_down = config->pull_down_en;
        }
    }
    return ESP_OK;
}

esp_err_t gpio_set_level(gpio_num_t gpio, uint32_t level) {
    world_pin *pin = output_pin(gpio);
    if (level && !pin->high) {
        pin->raised_us = world_us;
    }
    pin->high = level;
    if (gpio == HVT_PIN_POWER) {
        world_check_mic_supply();
    }
    return ESP_OK;
}

esp_err_t gpio_pulldown_en(gpio_num_t gpio) {
    output_pin(gpio)->pulled_down = true;
    return ESP_OK;
}

esp_err_t gpio_pulldown_dis(gpio_num_t gpio) {
    output_pin(gpio)->pulled_down = false;
    return ESP_OK;
}

esp_err_t gpio_hold_en(gpio_num_t gpio) {
    output_pin(gpio)->held = true;
    return ESP_OK;
}

esp_err_t gpio_hold_dis(gpio_num_t gpio) {
    world_pin *pin = output_pin(gpio);
    REQUIRE(pin->output || !pin->held, "set a pin up before ending its hold, or it glitches");
    pin->held = false;
    return ESP_OK;
}
