/* The battery's voltage, through a divider into ADC1. */
#include "generated/hvt_hardware.h"

#include "board.h"

#if HVT_BOARD_SENSES_BATTERY

#include "driver/gpio.h"
#include "esp_adc/adc_cali.h"
#include "esp_adc/adc_cali_scheme.h"
#include "esp_adc/adc_oneshot.h"

#define ATTENUATION ADC_ATTEN_DB_12
#define SAMPLES 16
/* Against the pin's own pull-down of about 45 kOhm, a lower leg of up to this still holds it well
 * above OPEN_PIN_RAW. */
#define WEAKEST_PROBED_OHM 330000
#define OPEN_PIN_RAW 60

/* Returns -1 if the driver fails. */
static int mean_raw(adc_oneshot_unit_handle_t adc, adc_channel_t channel) {
    int total = 0;
    for (int sample = 0; sample < SAMPLES; sample++) {
        int raw;
        if (adc_oneshot_read(adc, channel, &raw) != ESP_OK) {
            return -1;
        }
        total += raw;
    }
    return total / SAMPLES;
}

/* One image serves many boards, and on one that lacks the resistors the pin can read as anything.
 * Only an open pin follows the pull-down all the way. */
static bool pin_is_open(adc_oneshot_unit_handle_t adc, adc_channel_t channel) {
    if (HVT_DIVIDER_ON_BOARD || HVT_DIVIDER_BOTTOM_OHM > WEAKEST_PROBED_OHM ||
        !GPIO_IS_VALID_OUTPUT_GPIO(HVT_PIN_BATTERY)) {
        return false;
    }
    (void)gpio_pulldown_en(HVT_PIN_BATTERY);
    const int raw = mean_raw(adc, channel);
    (void)gpio_pulldown_dis(HVT_PIN_BATTERY);
    return raw < OPEN_PIN_RAW;
}

/* Returns 0 on a chip without the factory's calibration, whose readings are no use. */
static int pin_mv(adc_channel_t channel, int raw) {
    adc_cali_handle_t calibration;
    int mv = 0;
#if ADC_CALI_SCHEME_CURVE_FITTING_SUPPORTED
    const adc_cali_curve_fitting_config_t scheme = {
        .unit_id = ADC_UNIT_1, .chan = channel, .atten = ATTENUATION};
    if (adc_cali_create_scheme_curve_fitting(&scheme, &calibration) == ESP_OK) {
        (void)adc_cali_raw_to_voltage(calibration, raw, &mv);
        (void)adc_cali_delete_scheme_curve_fitting(calibration);
    }
#else
    (void)channel;
    const adc_cali_line_fitting_config_t scheme = {.unit_id = ADC_UNIT_1, .atten = ATTENUATION};
    if (adc_cali_create_scheme_line_fitting(&scheme, &calibration) == ESP_OK) {
        (void)adc_cali_raw_to_voltage(calibration, raw, &mv);
        (void)adc_cali_delete_scheme_line_fitting(calibration);
    }
#endif
    return mv;
}

uint16_t hvt_board_battery_mv(void) {
    const adc_oneshot_unit_init_cfg_t adc1 = {.unit_id = ADC_UNIT_1};
    const adc_oneshot_chan_cfg_t range = {.atten = ATTENUATION};
    adc_oneshot_unit_handle_t adc;
    adc_unit_t unit;
    adc_channel_t channel;
    if (adc_oneshot_io_to_channel(HVT_PIN_BATTERY, &unit, &channel) != ESP_OK ||
        adc_oneshot_new_unit(&adc1, &adc) != ESP_OK) {
        return 0;
    }
    const bool ready = adc_oneshot_config_channel(adc, channel, &range) == ESP_OK;
    const int raw = ready ? mean_raw(adc, channel) : -1;
    const uint64_t mv = raw > 0 && !pin_is_open(adc, channel) ? (uint64_t)pin_mv(channel, raw) : 0;
    (void)adc_oneshot_del_unit(adc);
    return (uint16_t)(mv * (HVT_DIVIDER_TOP_OHM + HVT_DIVIDER_BOTTOM_OHM) / HVT_DIVIDER_BOTTOM_OHM);
}

#else

uint16_t hvt_board_battery_mv(void) {
    return 0;
}

#endif
