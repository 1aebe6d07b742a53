/* The I2S or PDM microphone, and its supply. */
#include <string.h>

#include "driver/gpio.h"
#include "driver/i2s_pdm.h"
#include "driver/i2s_std.h"
#include "esp_attr.h"
#include "esp_err.h"

#include "board.h"
#include "generated/hvt_front_end.h"
#include "generated/hvt_hardware.h"
#include "hvt_port.h"

/* All but one can wait to be read: 330 ms of sound at 16 kHz, and 120 ms at 44.1 kHz. */
#define DMA_BUFFERS 12
/* For the breakout's capacitor to charge before any clock edge arrives. */
#define SUPPLY_RISE_MS 3

static i2s_chan_handle_t channel;
static volatile uint32_t overruns;

static bool IRAM_ATTR count_overrun(i2s_chan_handle_t handle, i2s_event_data_t *event, void *user) {
    (void)handle;
    (void)event;
    (void)user;
    overruns = overruns + 1;
    return false;
}

#if HVT_MIC_IS_PDM

/* The hardware gives one 16-bit sample a frame. */
#define BUFFER_BYTES (HVT_MIC_BUFFER_FRAMES * sizeof(int16_t))

static esp_err_t choose_format(void) {
    i2s_pdm_rx_config_t format = {
        .clk_cfg = I2S_PDM_RX_CLK_DEFAULT_CONFIG(HVT_SAMPLE_RATE),
        .slot_cfg = I2S_PDM_RX_SLOT_DEFAULT_CONFIG(I2S_DATA_BIT_WIDTH_16BIT, I2S_SLOT_MODE_MONO),
        .gpio_cfg = {.clk = HVT_PIN_SCK, .din = HVT_PIN_SD},
    };
    /* These microphones need a clock of 1.2 to 3.25 MHz: 128 clocks a sample at low rates, else 64.
     */
    format.clk_cfg.dn_sample_mode = HVT_SAMPLE_RATE <= 25000 ? I2S_PDM_DSR_16S : I2S_PDM_DSR_8S;
    return i2s_channel_init_pdm_rx_mode(channel, &format);
}

/* Spreads the samples over the left slots. It works from the end, since both share the buffer. */
static void arrange(int32_t *slots) {
    for (size_t frame = HVT_MIC_BUFFER_FRAMES; frame-- > 0;) {
        int16_t sample;
        memcpy(&sample, (const uint8_t *)slots + frame * sizeof sample, sizeof sample);
        slots[2 * frame] = sample * 65536;
        slots[2 * frame + 1] = 0;
    }
}

#else

#define BUFFER_BYTES (2 * HVT_MIC_BUFFER_FRAMES * sizeof(int32_t))
_Static_assert(BUFFER_BYTES <= 4092, "the driver would shorten a larger DMA buffer unasked");

static esp_err_t choose_format(void) {
    /* The microphones need 64 clocks a frame, and stereo is laid out alike on every chip. */
    const i2s_std_config_t format = {
        .clk_cfg = I2S_STD_CLK_DEFAULT_CONFIG(HVT_SAMPLE_RATE),
        .slot_cfg =
            I2S_STD_PHILIPS_SLOT_DEFAULT_CONFIG(I2S_DATA_BIT_WIDTH_32BIT, I2S_SLOT_MODE_STEREO),
        .gpio_cfg = {.mclk = I2S_GPIO_UNUSED,
                     .bclk = HVT_PIN_SCK,
                     .ws = HVT_PIN_WS,
                     .dout = I2S_GPIO_UNUSED,
                     .din = HVT_PIN_SD},
    };
    return i2s_channel_init_std_mode(channel, &format);
}

/* The SPH0645 changes its data on the clock edge at which the chip reads it, so a chip may get
 * every bit one clock early, which doubles the samples. The microphone's own noise keeps the last
 * of its 18 bits moving. If that bit's place stays empty for a whole buffer, the bits have slipped,
 * and halving the samples puts them back. */
static void arrange(int32_t *slots) {
    const int32_t last_bit = 1 << (32 - 18);
    for (size_t slot = 0; HVT_MIC_SENDS_EARLY && slot < 2; slot++) {
        int32_t used_bits = 0;
        for (size_t frame = 0; frame < HVT_MIC_BUFFER_FRAMES; frame++) {
            used_bits |= slots[2 * frame + slot];
        }
        for (size_t frame = 0; !(used_bits & last_bit) && frame < HVT_MIC_BUFFER_FRAMES; frame++) {
            slots[2 * frame + slot] /= 2;
        }
    }
}

#endif

static bool start_clocks(void) {
    i2s_chan_config_t buffers = I2S_CHANNEL_DEFAULT_CONFIG(I2S_NUM_0, I2S_ROLE_MASTER);
    buffers.dma_desc_num = DMA_BUFFERS;
    buffers.dma_frame_num = HVT_MIC_BUFFER_FRAMES;
    const i2s_event_callbacks_t callbacks = {.on_recv_q_ovf = count_overrun};
    return i2s_new_channel(&buffers, NULL, &channel) == ESP_OK && choose_format() == ESP_OK &&
           i2s_channel_register_event_callback(channel, &callbacks, NULL) == ESP_OK &&
           i2s_channel_enable(channel) == ESP_OK;
}

/* A microphone lets go of the data line in the other slot. Pulled down, that slot reads as zero,
 * and so does a broken wire. Some pins come out of reset pulled up; input-only ones have no pulls.
 */
static void pull_data_line_down(void) {
    const gpio_config_t input = {
        .pin_bit_mask = 1ULL << HVT_PIN_SD,
        .mode = GPIO_MODE_INPUT,
        .pull_down_en =
            GPIO_IS_VALID_OUTPUT_GPIO(HVT_PIN_SD) ? GPIO_PULLDOWN_ENABLE : GPIO_PULLDOWN_DISABLE,
    };
    ESP_ERROR_CHECK(gpio_config(&input));
}

bool hvt_board_mic_start(void) {
    hvt_board_mic_stop();
    hvt_port_drive(HVT_PIN_POWER, true);
    hvt_board_idle(SUPPLY_RISE_MS);
    if (start_clocks()) {
        return true;
    }
    hvt_board_mic_stop();
    return false;
}

void hvt_board_mic_stop(void) {
    if (channel) {
        /* Refused, harmlessly, where a failed start never enabled the channel. */
        (void)i2s_channel_disable(channel);
        ESP_ERROR_CHECK(i2s_del_channel(channel));
        channel = NULL;
    }
    /* The supply goes last: a high pin would feed the microphone through its protection diodes. */
    hvt_port_drive(HVT_PIN_SCK, false);
    hvt_port_drive(HVT_PIN_WS, false);
    pull_data_line_down();
    hvt_port_drive(HVT_PIN_POWER, false);
}

bool hvt_board_mic_read(int32_t slots[2 * HVT_MIC_BUFFER_FRAMES]) {
    /* Since ESP-IDF 5.5.2 the rest of a half-read buffer can be dropped with no overrun. */
    size_t size = 0;
    if (!channel || i2s_channel_read(channel, slots, BUFFER_BYTES, &size, 0) != ESP_OK ||
        size != BUFFER_BYTES) {
        return false;
    }
    arrange(slots);
    return true;
}

uint32_t hvt_board_mic_overruns(void) {
    return overruns;
}
