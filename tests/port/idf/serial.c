/* The UART and USB-Serial-JTAG drivers. With HOST_GONE, nothing takes what USB sends. */
#include <string.h>

#include "generated/hvt_hardware.h"
#include "world.h"

#define FIFO_BYTES 128

uint32_t world_baud;
uint8_t world_sent[1 << 20];
size_t world_sent_size;

static uint8_t received[1 << 16];
static size_t received_size, receive_room, send_room, queued;
static bool pins_set;
static int fifo_threshold = 120;

void world_host_sends(const uint8_t *bytes, size_t size) {
    REQUIRE(HVT_SERIAL_IS_USB || fifo_threshold <= 64, "at speed, a late interrupt loses bytes");
    const size_t kept = size < receive_room - received_size ? size : receive_room - received_size;
    memcpy(received + received_size, bytes, kept);
    received_size += kept;
}

void world_run_serial(uint64_t us) {
    const uint64_t usb_bytes = world_setting("HOST_GONE", 0) ? 0 : us / 2;
    const uint64_t carried = HVT_SERIAL_IS_USB ? usb_bytes : us * world_baud / 10000000;
    queued -= carried < queued ? carried : queued;
}

static void install(size_t rx_size, size_t tx_size) {
    REQUIRE(!receive_room && rx_size <= sizeof received, "a driver is installed once");
    receive_room = rx_size;
    send_room = tx_size;
}

static int take(void *bytes, size_t capacity, TickType_t wait) {
    REQUIRE(receive_room, "install the driver first");
    REQUIRE(wait == 0, "the core's step must not wait for the host");
    const size_t size = capacity < received_size ? capacity : received_size;
    memcpy(bytes, received, size);
    received_size -= size;
    memmove(received, received + size, received_size);
    return (int)size;
}

static void queue(const void *bytes, size_t size) {
    REQUIRE(world_sent_size + size <= sizeof world_sent, "the test expects less output");
    memcpy(world_sent + world_sent_size, bytes, size);
    world_sent_size += size;
    queued += size;
}

esp_err_t uart_driver_install(int port, int rx_size, int tx_size, int events, void *event_queue,
                              int flags) {
    REQUIRE(!HVT_SERIAL_IS_USB && port == UART_NUM_0, "a bridge is wired to UART0");
    REQUIRE(rx_size > FIFO_BYTES && (tx_size > FIFO_BYTES || tx_size == 0),
            "buffers are larger than the FIFO");
    REQUIRE(!events && !event_queue && !flags, "nobody would empty an event queue");
    install((size_t)rx_size, (size_t)tx_size);
    return ESP_OK;
}

esp_err_t uart_param_config(int port, const uart_config_t *config) {
    REQUIRE(port == UART_NUM_0 && config->data_bits == UART_DATA_8_BITS &&
                config->parity == UART_PARITY_DISABLE && config->stop_bits == UART_STOP_BITS_1 &&
                config->flow_ctrl == UART_HW_FLOWCTRL_DISABLE,
            "the line is 8N1 without flow control");
    world_baud = (uint32_t)config->baud_rate;
    return ESP_OK;
}

esp_err_t uart_set_pin(int port, int tx, int rx, int rts, int cts) {
    REQUIRE(port == UART_NUM_0 && tx == HVT_PIN_UART_TX && rx == HVT_PIN_UART_RX &&
                rts == UART_PIN_NO_CHANGE && cts == UART_PIN_NO_CHANGE,
            "the bridge is on UART0's own two pins");
    pins_set = true;
    return ESP_OK;
}

esp_err_t uart_set_rx_full_threshold(int port, int threshold) {
    REQUIRE(port == UART_NUM_0 && receive_room, "install the driver first");
    REQUIRE(threshold > 0 && threshold < FIFO_BYTES - 1, "the threshold lies within the FIFO");
    fifo_threshold = threshold;
    return ESP_OK;
}

esp_err_t uart_wait_tx_done(int port, TickType_t wait) {
    REQUIRE(port == UART_NUM_0 && receive_room, "install the driver first");
    for (; queued && wait; wait--) {
        vTaskDelay(1);
    }
    return queued ? ESP_ERR_TIMEOUT : ESP_OK;
}

esp_err_t uart_set_baudrate(int port, uint32_t baud) {
    REQUIRE(port == UART_NUM_0 && !queued, "a change of rate garbles what is still queued");
    world_baud = baud;
    return ESP_OK;
}

int uart_read_bytes(int port, void *bytes, uint32_t capacity, TickType_t wait) {
    REQUIRE(port == UART_NUM_0 && pins_set, "with no console, nothing else sets the pins up");
    return take(bytes, capacity, wait);
}

int uart_write_bytes(int port, const void *bytes, size_t size) {
    REQUIRE(port == UART_NUM_0 && pins_set && receive_room, "set the driver and pins up first");
    queue(bytes, size);
    while (queued > send_room + FIFO_BYTES) {
        vTaskDelay(1);
    }
    return (int)size;
}

#if !CONFIG_IDF_TARGET_ESP32

esp_err_t usb_serial_jtag_driver_install(usb_serial_jtag_driver_config_t *config) {
    REQUIRE(HVT_SERIAL_IS_USB, "this board's socket leads to a bridge");
    REQUIRE(config->rx_buffer_size > 64 && config->tx_buffer_size > 0, "buffers hold a packet");
    install(config->rx_buffer_size, config->tx_buffer_size);
    return ESP_OK;
}

int usb_serial_jtag_read_bytes(void *bytes, uint32_t capacity, TickType_t wait) {
    return take(bytes, capacity, wait);
}

int usb_serial_jtag_write_bytes(const void *bytes, size_t size, TickType_t wait) {
    REQUIRE(size > 0 && size <= send_room, "a write larger than the buffer never succeeds");
    for (; queued + size > send_room; wait--) {
        if (wait == 0) {
            return 0;
        }
        vTaskDelay(1);
    }
    queue(bytes, size);
    return (int)size;
}

/* The driver counts ticks in which no USB frame began, and at every fourth it denies a host until
 * the next frame. Ticks and frames are both 1 ms apart, so they can stay at odds for a while. */
bool usb_serial_jtag_is_connected(void) {
    return !world_setting("HOST_GONE", 0) && world_us / 1000 % 8 != 7;
}

#endif
