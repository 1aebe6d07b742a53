/* ADC1, with PIN_MV on the battery's pin. With PIN_OPEN that is only a stray charge. */
#include "generated/hvt_hardware.h"
#include "world.h"

#define FULL_SCALE_MV 2500

static struct adc_unit {
    bool claimed, configured;
} adc1;
static struct adc_calibration {
    bool created;
} calibration;

esp_err_t adc_oneshot_io_to_channel(int gpio, adc_unit_t *unit, adc_channel_t *channel) {
    /* Not the GPIO's number, so that mixing the two up shows. */
    *unit = ADC_UNIT_1;
    *channel = gpio + 100;
    return ESP_OK;
}

esp_err_t adc_oneshot_new_unit(const adc_oneshot_unit_init_cfg_t *config,
                               adc_oneshot_unit_handle_t *handle) {
    REQUIRE(config->unit_id == ADC_UNIT_1 && !adc1.claimed, "a unit has one owner");
    adc1 = (struct adc_unit){.claimed = true};
    *handle = &adc1;
    return ESP_OK;
}

esp_err_t adc_oneshot_config_channel(adc_oneshot_unit_handle_t handle, adc_channel_t channel,
                                     const adc_oneshot_chan_cfg_t *config) {
    REQUIRE(handle->claimed && channel == HVT_PIN_BATTERY + 100, "the channel is the battery's");
    REQUIRE(config->atten == ADC_ATTEN_DB_12, "only 12 dB reaches half a cell's voltage");
    handle->configured = true;
    return ESP_OK;
}

esp_err_t adc_oneshot_read(adc_oneshot_unit_handle_t handle, adc_channel_t channel, int *raw) {
    REQUIRE(handle->claimed && handle->configured, "configure a channel before reading it");
    long mv = world_setting("PIN_MV", 1900);
    if (world_pins[channel - 100].pulled_down) {
        mv = world_setting("PIN_OPEN", 0) ? 0 : mv * 45 / (45 + 110);
    }
    *raw = (int)(mv * 4095 / FULL_SCALE_MV);
    return world_setting("ADC_FAILS", 0) ? ESP_ERR_TIMEOUT : ESP_OK;
}

esp_err_t adc_oneshot_del_unit(adc_oneshot_unit_handle_t handle) {
    REQUIRE(handle->claimed, "a unit is deleted once");
    handle->claimed = false;
    return ESP_OK;
}

esp_err_t create_scheme(const scheme_config *config, adc_cali_handle_t *handle) {
    REQUIRE(config->unit_id == ADC_UNIT_1 && config->atten == ADC_ATTEN_DB_12,
            "a calibration holds for one unit and attenuation");
    REQUIRE(!calibration.created, "each calibration takes heap until it is deleted");
    calibration.created = !world_setting("ADC_UNCALIBRATED", 0);
    *handle = calibration.created ? &calibration : NULL;
    return calibration.created ? ESP_OK : ESP_ERR_INVALID_STATE;
}

esp_err_t adc_cali_raw_to_voltage(adc_cali_handle_t handle, int raw, int *mv) {
    REQUIRE(handle && handle->created, "create a calibration first");
    *mv = (raw * FULL_SCALE_MV + 4094) / 4095;
    return ESP_OK;
}

esp_err_t delete_scheme(adc_cali_handle_t handle) {
    REQUIRE(handle && handle->created, "a calibration is deleted once");
    handle->created = false;
    return ESP_OK;
}
