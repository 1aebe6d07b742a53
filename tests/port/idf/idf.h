/* Doubles of the ESP-IDF 5.5 calls that the port makes. Each one ends the program where ESP-IDF's
 * documented order or limits are broken, even where the real call would only warn or misbehave.
 * The tests make every ESP-IDF header that the port includes lead here. */
#ifndef IDF_H
#define IDF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

void double_fail(const char *rule) __attribute__((noreturn));
#define REQUIRE(condition, rule) ((condition) ? (void)0 : double_fail(rule))

typedef int esp_err_t;
enum { ESP_OK, ESP_ERR_NO_MEM, ESP_ERR_INVALID_STATE, ESP_ERR_INVALID_SIZE, ESP_ERR_TIMEOUT };
#define ESP_ERROR_CHECK(call) REQUIRE((call) == ESP_OK, #call)
#define IRAM_ATTR
#define RTC_NOINIT_ATTR __attribute__((section("rtc_noinit")))

typedef uint32_t TickType_t;
#define pdMS_TO_TICKS(ms) ((TickType_t)((uint64_t)(ms) * CONFIG_FREERTOS_HZ / 1000))
void vTaskDelay(TickType_t ticks);
int64_t esp_timer_get_time(void);
esp_err_t esp_task_wdt_add(void *task);
esp_err_t esp_task_wdt_reset(void);
uint32_t esp_cpu_get_cycle_count(void);
uint32_t esp_rom_get_cpu_ticks_per_us(void);
unsigned uxTaskGetStackHighWaterMark(void *task);
uint32_t esp_get_minimum_free_heap_size(void);
esp_err_t esp_efuse_mac_get_default(uint8_t *mac);

typedef int gpio_num_t;
typedef struct {
    uint64_t pin_bit_mask;
    enum { GPIO_MODE_DISABLE, GPIO_MODE_INPUT, GPIO_MODE_OUTPUT } mode;
    enum { GPIO_PULLUP_DISABLE, GPIO_PULLUP_ENABLE } pull_up_en;
    enum { GPIO_PULLDOWN_DISABLE, GPIO_PULLDOWN_ENABLE } pull_down_en;
} gpio_config_t;
#if CONFIG_IDF_TARGET_ESP32
#define GPIO_IS_VALID_OUTPUT_GPIO(gpio) ((gpio) >= 0 && (gpio) < 34)
#elif CONFIG_IDF_TARGET_ESP32S3
#define GPIO_IS_VALID_OUTPUT_GPIO(gpio) ((gpio) >= 0 && (gpio) < 49)
#elif CONFIG_IDF_TARGET_ESP32C6
#define GPIO_IS_VALID_OUTPUT_GPIO(gpio) ((gpio) >= 0 && (gpio) < 31)
#define SOC_GPIO_SUPPORT_HOLD_SINGLE_IO_IN_DSLP 1
#else
#define GPIO_IS_VALID_OUTPUT_GPIO(gpio) ((gpio) >= 0 && (gpio) < 22)
#endif
esp_err_t gpio_config(const gpio_config_t *config);
esp_err_t gpio_set_level(gpio_num_t gpio, uint32_t level);
esp_err_t gpio_pulldown_en(gpio_num_t gpio);
esp_err_t gpio_pulldown_dis(gpio_num_t gpio);
esp_err_t gpio_hold_en(gpio_num_t gpio);
esp_err_t gpio_hold_dis(gpio_num_t gpio);
#if !SOC_GPIO_SUPPORT_HOLD_SINGLE_IO_IN_DSLP
void gpio_deep_sleep_hold_en(void);
#endif

typedef struct i2s_channel *i2s_chan_handle_t;
typedef struct i2s_event i2s_event_data_t;
enum { I2S_NUM_0, I2S_ROLE_MASTER, I2S_SLOT_MODE_MONO, I2S_SLOT_MODE_STEREO };
enum { I2S_DATA_BIT_WIDTH_16BIT = 16, I2S_DATA_BIT_WIDTH_32BIT = 32 };
#define I2S_GPIO_UNUSED (-1)
typedef struct {
    int id, role;
    uint32_t dma_desc_num, dma_frame_num;
} i2s_chan_config_t;
#define I2S_CHANNEL_DEFAULT_CONFIG(id, role) {id, role, 6, 240}
typedef struct {
    struct {
        uint32_t sample_rate_hz;
    } clk_cfg;
    struct {
        int data_bit_width, slot_mode;
    } slot_cfg;
    struct {
        gpio_num_t mclk, bclk, ws, dout, din;
    } gpio_cfg;
} i2s_std_config_t;
#define I2S_STD_CLK_DEFAULT_CONFIG(rate) {rate}
#define I2S_STD_PHILIPS_SLOT_DEFAULT_CONFIG(bits, mode) {bits, mode}
enum { I2S_PDM_DSR_8S, I2S_PDM_DSR_16S };
typedef struct {
    struct {
        uint32_t sample_rate_hz;
        int dn_sample_mode;
    } clk_cfg;
    struct {
        int data_bit_width, slot_mode;
    } slot_cfg;
    struct {
        gpio_num_t clk, din;
    } gpio_cfg;
} i2s_pdm_rx_config_t;
#define I2S_PDM_RX_CLK_DEFAULT_CONFIG(rate) {rate, I2S_PDM_DSR_8S}
#define I2S_PDM_RX_SLOT_DEFAULT_CONFIG(bits, mode) {bits, mode}
esp_err_t i2s_channel_init_pdm_rx_mode(i2s_chan_handle_t handle, const i2s_pdm_rx_config_t *config);
typedef struct {
    bool (*on_recv_q_ovf)(i2s_chan_handle_t handle, i2s_event_data_t *event, void *user);
} i2s_event_callbacks_t;
esp_err_t i2s_new_channel(const i2s_chan_config_t *config, i2s_chan_handle_t *tx,
                          i2s_chan_handle_t *rx);
esp_err_t i2s_channel_init_std_mode(i2s_chan_handle_t handle, const i2s_std_config_t *config);
esp_err_t i2s_channel_register_event_callback(i2s_chan_handle_t handle,
                                              const i2s_event_callbacks_t *callbacks, void *user);
esp_err_t i2s_channel_enable(i2s_chan_handle_t handle);
esp_err_t i2s_channel_read(i2s_chan_handle_t handle, void *bytes, size_t size, size_t *size_read,
                           uint32_t timeout_ms);
esp_err_t i2s_channel_disable(i2s_chan_handle_t handle);
esp_err_t i2s_del_channel(i2s_chan_handle_t handle);

enum { UART_NUM_0, UART_DATA_8_BITS, UART_PARITY_DISABLE, UART_STOP_BITS_1 };
enum { UART_HW_FLOWCTRL_DISABLE = 1, UART_SCLK_DEFAULT, UART_PIN_NO_CHANGE = -1 };
typedef struct {
    int baud_rate, data_bits, parity, stop_bits, flow_ctrl, source_clk;
} uart_config_t;
esp_err_t uart_driver_install(int port, int rx_size, int tx_size, int events, void *queue,
                              int flags);
esp_err_t uart_param_config(int port, const uart_config_t *config);
esp_err_t uart_set_pin(int port, int tx, int rx, int rts, int cts);
esp_err_t uart_set_rx_full_threshold(int port, int threshold);
esp_err_t uart_wait_tx_done(int port, TickType_t wait);
esp_err_t uart_set_baudrate(int port, uint32_t baud);
int uart_read_bytes(int port, void *bytes, uint32_t capacity, TickType_t wait);
int uart_write_bytes(int port, const void *bytes, size_t size);

#if !CONFIG_IDF_TARGET_ESP32
typedef struct {
    uint32_t tx_buffer_size, rx_buffer_size;
} usb_serial_jtag_driver_config_t;
esp_err_t usb_serial_jtag_driver_install(usb_serial_jtag_driver_config_t *config);
int usb_serial_jtag_read_bytes(void *bytes, uint32_t capacity, TickType_t wait);
int usb_serial_jtag_write_bytes(const void *bytes, size_t size, TickType_t wait);
bool usb_serial_jtag_is_connected(void);
#endif

typedef enum {
    ESP_RST_POWERON = 1,
    ESP_RST_EXT,
    ESP_RST_SW,
    ESP_RST_PANIC,
    ESP_RST_INT_WDT,
    ESP_RST_TASK_WDT,
    ESP_RST_WDT,
    ESP_RST_DEEPSLEEP,
    ESP_RST_BROWNOUT,
    ESP_RST_USB = 11,
    ESP_RST_PWR_GLITCH = 14,
    ESP_RST_CPU_LOCKUP
} esp_reset_reason_t;
esp_reset_reason_t esp_reset_reason(void);
uint64_t esp_rtc_get_time_us(void);
void esp_deep_sleep_disable_rom_logging(void);
esp_err_t esp_sleep_enable_timer_wakeup(uint64_t us);
void esp_deep_sleep_start(void) __attribute__((noreturn));

typedef struct {
    unsigned offset, size;
} esp_partition_t;
enum { ESP_PARTITION_TYPE_DATA = 1, ESP_PARTITION_SUBTYPE_ANY = 0xFF };
const esp_partition_t *esp_partition_find_first(int type, int subtype, const char *label);
esp_err_t esp_partition_read(const esp_partition_t *partition, size_t offset, void *bytes,
                             size_t size);
esp_err_t esp_partition_write(const esp_partition_t *partition, size_t offset, const void *bytes,
                              size_t size);
typedef uint32_t esp_partition_mmap_handle_t;
enum { ESP_PARTITION_MMAP_DATA };
esp_err_t esp_partition_mmap(const esp_partition_t *partition, size_t offset, size_t size,
                             int memory, const void **pointer, esp_partition_mmap_handle_t *handle);
esp_err_t esp_partition_erase_range(const esp_partition_t *partition, size_t offset, size_t size);

typedef int adc_unit_t, adc_channel_t;
enum { ADC_UNIT_1, ADC_ATTEN_DB_12 = 3 };
typedef struct adc_unit *adc_oneshot_unit_handle_t;
typedef struct adc_calibration *adc_cali_handle_t;
typedef struct {
    adc_unit_t unit_id;
} adc_oneshot_unit_init_cfg_t;
typedef struct {
    int atten;
} adc_oneshot_chan_cfg_t;
esp_err_t adc_oneshot_io_to_channel(int gpio, adc_unit_t *unit, adc_channel_t *channel);
esp_err_t adc_oneshot_new_unit(const adc_oneshot_unit_init_cfg_t *config,
                               adc_oneshot_unit_handle_t *handle);
esp_err_t adc_oneshot_config_channel(adc_oneshot_unit_handle_t handle, adc_channel_t channel,
                                     const adc_oneshot_chan_cfg_t *config);
esp_err_t adc_oneshot_read(adc_oneshot_unit_handle_t handle, adc_channel_t channel, int *raw);
esp_err_t adc_oneshot_del_unit(adc_oneshot_unit_handle_t handle);

/* Each chip has just one of the two calibration schemes. */
#if CONFIG_IDF_TARGET_ESP32
#define adc_cali_line_fitting_config_t scheme_config
#define adc_cali_create_scheme_line_fitting create_scheme
#define adc_cali_delete_scheme_line_fitting delete_scheme
#else
#define ADC_CALI_SCHEME_CURVE_FITTING_SUPPORTED 1
#define adc_cali_curve_fitting_config_t scheme_config
#define adc_cali_create_scheme_curve_fitting create_scheme
#define adc_cali_delete_scheme_curve_fitting delete_scheme
#endif
typedef struct {
    int unit_id, chan, atten;
} scheme_config;
esp_err_t create_scheme(const scheme_config *config, adc_cali_handle_t *handle);
esp_err_t delete_scheme(adc_cali_handle_t handle);
esp_err_t adc_cali_raw_to_voltage(adc_cali_handle_t handle, int raw, int *mv);

typedef struct i2c_bus *i2c_master_bus_handle_t;
typedef struct i2c_device *i2c_master_dev_handle_t;
enum { I2C_CLK_SRC_DEFAULT = 1 };
typedef struct {
    int i2c_port, sda_io_num, scl_io_num, clk_source;
} i2c_master_bus_config_t;
typedef struct {
    uint32_t device_address, scl_speed_hz;
} i2c_device_config_t;
esp_err_t i2c_new_master_bus(const i2c_master_bus_config_t *config, i2c_master_bus_handle_t *bus);
esp_err_t i2c_master_bus_add_device(i2c_master_bus_handle_t bus, const i2c_device_config_t *config,
                                    i2c_master_dev_handle_t *device);
esp_err_t i2c_master_transmit(i2c_master_dev_handle_t device, const uint8_t *bytes, size_t size,
                              int timeout_ms);
esp_err_t i2c_master_receive(i2c_master_dev_handle_t device, uint8_t *bytes, size_t size,
                             int timeout_ms);
esp_err_t i2c_master_bus_rm_device(i2c_master_dev_handle_t device);
esp_err_t i2c_del_master_bus(i2c_master_bus_handle_t bus);

void app_main(void);

#endif
