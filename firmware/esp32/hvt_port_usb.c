/* The serial port of boards that use the chip's own USB-Serial-JTAG. */
#include "generated/hvt_hardware.h"

#include "board.h"
#include "hvt_port.h"

#if HVT_SERIAL_IS_USB

#include "driver/usb_serial_jtag.h"
#include "esp_err.h"
#include "freertos/FreeRTOS.h"

/* The driver discards what arrives while this is full. */
#define RECEIVE_BYTES 8192
#define SEND_BYTES 8192
/* The driver takes a write whole or not at all, and never one larger than its buffer. */
#define PIECE_BYTES 512
/* A host that has closed the port takes nothing, for ever. */
#define ROOM_WAIT_MS 100
/* With a host there, the driver still denies it for a tick now and then. */
#define HOST_DOUBT_MS 10

void hvt_port_serial_open(void) {
    usb_serial_jtag_driver_config_t buffers = {.tx_buffer_size = SEND_BYTES,
                                               .rx_buffer_size = RECEIVE_BYTES};
    ESP_ERROR_CHECK(usb_serial_jtag_driver_install(&buffers));
}

bool hvt_board_host_present(void) {
    for (int waited_ms = 0; waited_ms < HOST_DOUBT_MS; waited_ms++) {
        if (usb_serial_jtag_is_connected()) {
            return true;
        }
        hvt_board_idle(1);
    }
    return false;
}

uint32_t hvt_board_serial_buffer_bytes(void) {
    return RECEIVE_BYTES;
}

bool hvt_board_serial_has_baud(void) {
    return false;
}

void hvt_board_serial_set_baud(uint32_t baud) {
    (void)baud;
}

size_t hvt_board_serial_read(uint8_t *bytes, size_t capacity) {
    const int size = usb_serial_jtag_read_bytes(bytes, (uint32_t)capacity, 0);
    return size > 0 ? (size_t)size : 0;
}

void hvt_board_serial_write(const uint8_t *bytes, size_t size) {
    /* After one wait in vain the next writes do not wait, so that a long reply to a host that has
     * gone cannot outlast the watchdog. */
    static bool stalled;
    for (size_t sent = 0; sent < size; sent += PIECE_BYTES) {
        const size_t piece = size - sent < PIECE_BYTES ? size - sent : PIECE_BYTES;
        const TickType_t wait = stalled ? 0 : pdMS_TO_TICKS(ROOM_WAIT_MS);
        stalled = usb_serial_jtag_write_bytes(bytes + sent, piece, wait) <= 0;
        if (stalled) {
            return;
        }
    }
}

#endif
