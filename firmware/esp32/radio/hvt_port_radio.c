#include "nvs_flash.h"

#include "generated/hvt_hardware.h"
#include "hvt_port.h"
#include "hvt_port_radio.h"

/* Deep sleep lets go of these pins, which takes the switch's supply away again. */
static void connect_antenna(void) {
    for (int gpio = 0; gpio < 64; gpio++) {
        if (HVT_PINS_LOW_FOR_RADIO >> gpio & 1) {
            hvt_port_drive(gpio, false);
        }
    }
}

/* Nothing of hivetone's is in there, so what other firmware has left may go. */
static bool open_nvs(void) {
    const esp_err_t result = nvs_flash_init();
    if (result == ESP_ERR_NVS_NO_FREE_PAGES || result == ESP_ERR_NVS_NEW_VERSION_FOUND) {
        return nvs_flash_erase() == ESP_OK && nvs_flash_init() == ESP_OK;
    }
    return result == ESP_OK;
}

bool hvt_port_prepare_radio(void) {
    connect_antenna();
    return open_nvs();
}
