/* The i2s_std and i2s_pdm drivers, and a microphone whose samples count up in the slot MIC_SLOT.
 * With MIC_SLIPS its bits arrive one clock early. */
#include <string.h>

#include "generated/hvt_front_end.h"
#include "generated/hvt_hardware.h"
#include "world.h"

static struct i2s_channel {
    enum { DELETED, REGISTERED, READY, RUNNING } state;
    i2s_chan_config_t buffers;
    i2s_event_callbacks_t callbacks;
    uint64_t enabled_us, filled, taken;
} channel;

/* Makes the call numbered I2S_FAILS_AT fail, as when memory is short. */
static bool fails(void) {
    static long calls;
    return ++calls == world_setting("I2S_FAILS_AT", 0);
}

static void expect(i2s_chan_handle_t handle, unsigned state, const char *rule) {
    REQUIRE(handle == &channel && channel.state == state, rule);
}

esp_err_t i2s_new_channel(const i2s_chan_config_t *config, i2s_chan_handle_t *tx,
                          i2s_chan_handle_t *rx) {
    REQUIRE(channel.state == DELETED, "a controller has one receiving channel");
    REQUIRE(!tx && rx && config->role == I2S_ROLE_MASTER, "a microphone needs a receiving master");
    REQUIRE(config->dma_desc_num >= 2, "there are at least two DMA buffers");
    REQUIRE(config->dma_frame_num * 8 <= 4092, "a DMA buffer holds at most 4092 bytes");
    if (fails()) {
        return ESP_ERR_NO_MEM;
    }
    channel = (struct i2s_channel){.state = REGISTERED, .buffers = *config};
    *rx = &channel;
    return ESP_OK;
}

#if HVT_MIC_IS_PDM
esp_err_t i2s_channel_init_pdm_rx_mode(i2s_chan_handle_t handle,
                                       const i2s_pdm_rx_config_t *config) {
    expect(handle, REGISTERED, "a channel is initialised once");
    REQUIRE(config->clk_cfg.sample_rate_hz == HVT_SAMPLE_RATE, "the rate is the model's");
    const long clock_hz = HVT_SAMPLE_RATE * (64 << config->clk_cfg.dn_sample_mode);
    REQUIRE(clock_hz >= 1200000 && clock_hz <= 3250000, "the clock suits the microphone");
    REQUIRE(config->slot_cfg.data_bit_width == 16 &&
                config->slot_cfg.slot_mode == I2S_SLOT_MODE_MONO,
            "PDM gives 16 bits, and there is one microphone");
    REQUIRE(config->gpio_cfg.clk == HVT_PIN_SCK && config->gpio_cfg.din == HVT_PIN_SD,
            "the pins are those of the wiring table");
    world_pins[HVT_PIN_SCK].clocked = true;
    world_check_mic_supply();
    channel.state = READY;
    return ESP_OK;
}
#else
esp_err_t i2s_channel_init_std_mode(i2s_chan_handle_t handle, const i2s_std_config_t *config) {
    expect(handle, REGISTERED, "a channel is initialised once");
    REQUIRE(config->clk_cfg.sample_rate_hz == HVT_SAMPLE_RATE, "the rate is the model's");
    REQUIRE(config->slot_cfg.data_bit_width == 32 &&
                config->slot_cfg.slot_mode == I2S_SLOT_MODE_STEREO,
            "the microphones need 64 clocks a frame");
    REQUIRE(config->gpio_cfg.bclk == HVT_PIN_SCK && config->gpio_cfg.ws == HVT_PIN_WS &&
                config->gpio_cfg.din == HVT_PIN_SD,
            "the pins are those of the wiring table");
    REQUIRE(config->gpio_cfg.mclk == I2S_GPIO_UNUSED && config->gpio_cfg.dout == I2S_GPIO_UNUSED,
            "a pin left at 0 means GPIO0");
    if (fails()) {
        return ESP_ERR_NO_MEM;
    }
    /* The pins stay routed to the controller until they are configured again. */
    world_pins[HVT_PIN_SCK].clocked = world_pins[HVT_PIN_WS].clocked = true;
    world_check_mic_supply();
    channel.state = READY;
    return ESP_OK;
}
#endif

esp_err_t i2s_channel_register_event_callback(i2s_chan_handle_t handle,
                                              const i2s_event_callbacks_t *callbacks, void *user) {
    expect(handle, READY, "callbacks are registered before the channel is enabled");
    (void)user;
    channel.callbacks = *callbacks;
    return fails() ? ESP_ERR_NO_MEM : ESP_OK;
}

esp_err_t i2s_channel_enable(i2s_chan_handle_t handle) {
    expect(handle, READY, "only an initialised, disabled channel can be enabled");
    for (int gpio = 0; gpio < 64; gpio++) {
        REQUIRE(!(world_pins[gpio].clocked && world_pins[gpio].held), "a held pin is stuck");
    }
    if (fails()) {
        return ESP_ERR_NO_MEM;
    }
    channel.state = RUNNING;
    channel.enabled_us = world_us;
    return ESP_OK;
}

bool world_mic_is_clocked(void) {
    return channel.state == RUNNING;
}

void world_run_dma(void) {
    const uint64_t frames = (world_us - channel.enabled_us) * HVT_SAMPLE_RATE / 1000000;
    while (channel.state == RUNNING && channel.filled < frames / channel.buffers.dma_frame_num) {
        /* The queue is one shorter than the ring, and its oldest buffer goes first. */
        if (++channel.filled - channel.taken == channel.buffers.dma_desc_num) {
            channel.taken++;
            if (channel.callbacks.on_recv_q_ovf) {
                channel.callbacks.on_recv_q_ovf(&channel, NULL, NULL);
            }
        }
    }
}

esp_err_t i2s_channel_read(i2s_chan_handle_t handle, void *bytes, size_t size, size_t *size_read,
                           uint32_t timeout_ms) {
    expect(handle, RUNNING, "only an enabled channel can be read");
    const uint32_t frames = channel.buffers.dma_frame_num;
    REQUIRE(size == frames * (HVT_MIC_IS_PDM ? 2 : 8),
            "the rest of a half-read buffer can be dropped unannounced");
    REQUIRE(timeout_ms == 0, "the core's step must not wait for the microphone");
    *size_read = 0;
    if (channel.taken == channel.filled) {
        return ESP_ERR_TIMEOUT;
    }
    const long live = world_setting("MIC_SLOT", 0);
    const int32_t step = 1 << (14 + world_setting("MIC_SLIPS", 0));
    int32_t *slots = bytes;
    for (uint32_t frame = 0; frame < frames; frame++) {
        const int16_t number = (int16_t)((channel.taken * frames + frame) % 16384 - 8192);
        if (HVT_MIC_IS_PDM) {
            memcpy((uint8_t *)bytes + frame * sizeof number, &number, sizeof number);
        } else {
            slots[2 * frame + live] = number * step;
            slots[2 * frame + !live] = 0;
        }
    }
    channel.taken++;
    *size_read = size;
    return ESP_OK;
}

esp_err_t i2s_channel_disable(i2s_chan_handle_t handle) {
    REQUIRE(handle == &channel && channel.state != DELETED, "a deleted channel is gone");
    if (channel.state != RUNNING) {
        return ESP_ERR_INVALID_STATE;
    }
    channel.state = READY;
    return ESP_OK;
}

esp_err_t i2s_del_channel(i2s_chan_handle_t handle) {
    REQUIRE(handle == &channel && (channel.state == REGISTERED || channel.state == READY),
            "a channel is disabled before it is deleted, and deleted once");
    channel.state = DELETED;
    return ESP_OK;
}
