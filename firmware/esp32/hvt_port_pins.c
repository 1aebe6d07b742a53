/* Plain outputs. */
#include "driver/gpio.h"
#include "esp_err.h"
#include "soc/soc_caps.h"

#include "board.h"
#include "generated/hvt_hardware.h"
#include "hvt_port.h"

void hvt_port_drive(int gpio, bool high) {
    if (gpio < 0) {
        return;
    }
    const gpio_config_t output = {.pin_bit_mask = 1ULL << gpio, .mode = GPIO_MODE_OUTPUT};
    /* In this order the pin shows no other level on the way. */
    ESP_ERROR_CHECK(gpio_set_level(gpio, high));
    ESP_ERROR_CHECK(gpio_config(&output));
    ESP_ERROR_CHECK(gpio_hold_dis(gpio));
}

void hvt_port_hold_outputs(void) {
    static const int outputs[] = {HVT_PIN_SCK, HVT_PIN_WS, HVT_PIN_POWER, HVT_PIN_LED};
    for (size_t each = 0; each < sizeof outputs / sizeof outputs[0]; each++) {
        if (outputs[each] >= 0) {
            ESP_ERROR_CHECK(gpio_hold_en(outputs[each]));
        }
    }
#if !SOC_GPIO_SUPPORT_HOLD_SINGLE_IO_IN_DSLP
    gpio_deep_sleep_hold_en();
#endif
}

void hvt_board_led(bool on) {
    hvt_port_drive(HVT_PIN_LED, on != HVT_LED_ACTIVE_LOW);
}
