/* The serial port of boards with a USB bridge. It uses the driver, since stdio alters line ends. */
#include "generated/hvt_hardware.h"

#include "board.h"
#include "hvt_port.h"

#if !HVT_SERIAL_IS_USB

#include "driver/uart.h"
#include "esp_err.h"
#include "freertos/FreeRTOS.h"

#define PORT UART_NUM_0
#define RECEIVE_BYTES 8192
/* The driver keeps some 32 bytes of its own here for each write. */
#define SEND_BYTES 8192
/* The driver's own 120 of 128 would leave the interrupt 170 us at 460,800 baud. */
#define FIFO_THRESHOLD_BYTES 32
/* A full send buffer takes 710 ms at 115,200 baud. */
#define DRAIN_MS 1000

void hvt_port_serial_open(void) {
    const uart_config_t line = {
        .baud_rate = 115200,
        .data_bits = UART_DATA_8_BITS,
        .parity = UART_PARITY_DISABLE,
        .stop_bits = UART_STOP_BITS_1,
        .flow_ctrl = UART_HW_FLOWCTRL_DISABLE,
        .source_clk = UART_SCLK_DEFAULT,
    };
    ESP_ERROR_CHECK(uart_driver_install(PORT, RECEIVE_BYTES, SEND_BYTES, 0, NULL, 0));
    ESP_ERROR_CHECK(uart_param_config(PORT, &line));
    ESP_ERROR_CHECK(uart_set_pin(PORT, HVT_PIN_UART_TX, HVT_PIN_UART_RX, UART_PIN_NO_CHANGE,
                                 UART_PIN_NO_CHANGE));
    ESP_ERROR_CHECK(uart_set_rx_full_threshold(PORT, FIFO_THRESHOLD_BYTES));
}

bool hvt_board_host_present(void) {
    return false;
}

uint32_t hvt_board_serial_buffer_bytes(void) {
    return RECEIVE_BYTES;
}

bool hvt_board_serial_has_baud(void) {
    return true;
}

void hvt_board_serial_set_baud(uint32_t baud) {
    /* Should either fail, the host hears nothing at the new rate, and both ends fall back. */
    (void)uart_wait_tx_done(PORT, pdMS_TO_TICKS(DRAIN_MS));
    (void)uart_set_baudrate(PORT, baud);
}

size_t hvt_board_serial_read(uint8_t *bytes, size_t capacity) {
    const int size = uart_read_bytes(PORT, bytes, (uint32_t)capacity, 0);
    return size > 0 ? (size_t)size : 0;
}

void hvt_board_serial_write(const uint8_t *bytes, size_t size) {
    /* Without flow control the line always drains, which bounds the driver's wait for room. */
    (void)uart_write_bytes(PORT, bytes, size);
}

#endif
