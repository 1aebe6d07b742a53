/* All that the core needs from a board. A port implements it and makes no decisions. */
#ifndef HVT_BOARD_H
#define HVT_BOARD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "formats/hvt_records.h"

/* Milliseconds since this boot, by the crystal. */
uint64_t hvt_board_uptime_ms(void);

/* Lets other tasks run for about `ms`. */
void hvt_board_idle(uint32_t ms);

/* Six bytes that tell this chip from every other. */
void hvt_board_unique_id(uint8_t id[6]);

/* Sixteen hexadecimal digits that name the sources this firmware was built from, less the model. */
const char *hvt_board_source_hash(void);

/* The processor's cycle counter, which wraps, and its rate. The rate is 0 where there is none. */
uint32_t hvt_board_cycles(void);
uint32_t hvt_board_cycles_per_us(void);

/* The least that has been free since the boot, of the core's stack and of the heap. 0 if unknown.
 */
uint32_t hvt_board_stack_free_bytes(void);
uint32_t hvt_board_lowest_free_heap_bytes(void);

typedef enum {
    HVT_RESET_POWER_ON, /* also the RESET pin: the sleep clock and retained memory are lost */
    HVT_RESET_WAKE,     /* from deep sleep */
    HVT_RESET_BROWN_OUT,
    HVT_RESET_CRASH, /* a panic */
    HVT_RESET_WATCHDOG,
    HVT_RESET_OTHER /* a restart through USB, or by software */
} hvt_reset_cause;

hvt_reset_cause hvt_board_reset_cause(void);

/* Milliseconds since the power came on, deep sleep included, where it may be some per cent off.
 * Nothing sets it. */
uint64_t hvt_board_clock_ms(void);

/* Memory that no reset initialises, aligned for any type. After a power-on it holds anything. */
#define HVT_RETAINED_BYTES 4096
void *hvt_board_retained(void);

/* The cell's voltage, or 0 where the board cannot sense it. */
uint16_t hvt_board_battery_mv(void);

/* Does nothing on a board without an LED. */
void hvt_board_led(bool on);

/* True while a computer drives the chip's own USB port. Always false behind a bridge. */
bool hvt_board_host_present(void);

/* NOR flash: erasing sets a whole sector to 0xFF, and writing only clears bits. Offsets count from
 * the area's start. Each call returns false if the driver fails. */
typedef enum {
    HVT_AREA_SETTINGS,
    HVT_AREA_LOG,
    HVT_AREA_MODELS,
    HVT_AREA_LOG_MORE, /* the rest of the log's ring */
    HVT_AREA_CORE_DUMP,
    HVT_AREA_COUNT
} hvt_area;

#define HVT_SECTOR_BYTES 4096u
#define HVT_SETTINGS_AREA_BYTES 0x10000u
#define HVT_LOG_AREA_BYTES 0x100000u
#define HVT_MODELS_AREA_BYTES 0x20000u
#define HVT_LOG_MORE_AREA_BYTES 0xB0000u
#define HVT_CORE_DUMP_AREA_BYTES 0x10000u

/* Zero if the partition table lacks the area. */
uint32_t hvt_board_flash_size(hvt_area area);
bool hvt_board_flash_read(hvt_area area, uint32_t offset, void *bytes, size_t size);
bool hvt_board_flash_write(hvt_area area, uint32_t offset, const void *bytes, size_t size);
/* Erases the sector that starts at `offset`. */
bool hvt_board_flash_erase(hvt_area area, uint32_t offset);
/* The whole area, read-only, or NULL if the partition table lacks it. The pointer is the same each
 * time until sleep, and shows later writes. */
const void *hvt_board_flash_map(hvt_area area);

/* The serial port starts at 115,200 baud. */

/* How many received bytes wait safely while the core is busy. */
uint32_t hvt_board_serial_buffer_bytes(void);
/* False for native USB, where a baud rate means nothing. */
bool hvt_board_serial_has_baud(void);
/* Sends what is queued at the old rate first. */
void hvt_board_serial_set_baud(uint32_t baud);
/* Returns what has arrived, without waiting. */
size_t hvt_board_serial_read(uint8_t *bytes, size_t capacity);
/* Queues at least 4 KB without waiting. Past that it waits a bounded time, then drops the rest. */
void hvt_board_serial_write(const uint8_t *bytes, size_t size);

/* Stereo frames in one DMA buffer. */
#define HVT_MIC_BUFFER_FRAMES 480

/* Powers and clocks the microphone at HVT_SAMPLE_RATE. False if the driver refuses. */
bool hvt_board_mic_start(void);
void hvt_board_mic_stop(void);
/* Copies one whole DMA buffer, left slot first. False, without waiting, if none is ready. */
bool hvt_board_mic_read(int32_t slots[2 * HVT_MIC_BUFFER_FRAMES]);
/* Buffers that the driver has dropped since boot because nobody read them in time. */
uint32_t hvt_board_mic_overruns(void);

/* Room for an audio capture on its way to the host, which is too much to set aside for good. Gives
 * the same page for the same index each time, or NULL where memory has run out. */
#define HVT_CAPTURE_PAGE_BYTES 8192
#define HVT_CAPTURE_PAGE_LIMIT 24
uint8_t *hvt_board_capture_page(size_t index);
/* Gives every page back, since TLS needs that memory. */
void hvt_board_capture_release(void);

/* The user's own code, which runs with the microphone off. None of the three is called in a wake
 * that began on a low battery, or in the rest after a failure. */
void hvt_board_user_boot(void);
void hvt_board_user_after_burst(const hvt_record *record);
void hvt_board_user_before_sleep(void);

#endif
