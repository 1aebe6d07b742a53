/* What the parts of the virtual board share. Time passes only while the core idles or sleeps. */
#ifndef HVT_VIRTUAL_H
#define HVT_VIRTUAL_H

#include "board.h"
#include "generated/hvt_hardware.h"
#include "hvt_sim_calls.h"

extern hvt_board_setup hvt_virtual_setup;
extern hvt_usage hvt_virtual_usage;

void hvt_virtual_reset(hvt_reset_cause cause);
/* Steps the core, or sleeps as far as the limit allows. */
void hvt_virtual_step(void);
bool hvt_virtual_is_awake(void);
bool hvt_virtual_led(void);

uint64_t hvt_virtual_clock_now_ms(void);
/* Time will not pass this point. */
void hvt_virtual_clock_limit(uint64_t until_ms);
/* True once the core has idled up to the limit. */
bool hvt_virtual_clock_at_limit(void);

void hvt_virtual_serial_reset(void);
uint32_t hvt_virtual_serial_baud(void);
/* Bytes that do not fit the receive buffer are lost. */
void hvt_virtual_serial_deliver(const uint8_t *bytes, size_t size);
bool hvt_virtual_serial_nearly_full(void);
size_t hvt_virtual_serial_collect(uint8_t *bytes);

void hvt_virtual_mic_reset(void);
bool hvt_virtual_mic_is_on(void);
bool hvt_virtual_mic_needs_sound(void);
void hvt_virtual_mic_supply(const int32_t *samples, size_t count);

#if HVT_HAS_UPLINK
void hvt_virtual_radio_reset(void);
bool hvt_virtual_radio_is_on(void);
bool hvt_virtual_radio_needs_host(void);
size_t hvt_virtual_radio_collect(uint8_t *bytes);
void hvt_virtual_radio_answer(const uint8_t *bytes, size_t size);
#else
#define hvt_virtual_radio_reset() ((void)0)
#define hvt_virtual_radio_is_on() false
#define hvt_virtual_radio_needs_host() false
#define hvt_virtual_radio_collect(bytes) 0
#define hvt_virtual_radio_answer(bytes, size) ((void)0)
#endif

/* The power fails halfway through this byte, counted from 1, of those written or erased from now
 * on. Later ones do not change. Zero brings the power back. */
void hvt_virtual_flash_cut_at(uint32_t byte);
bool hvt_virtual_flash_is_cut(void);
#define HVT_VIRTUAL_FLASH_BYTES                                                                    \
    (HVT_SETTINGS_AREA_BYTES + HVT_LOG_AREA_BYTES + HVT_MODELS_AREA_BYTES +                        \
     HVT_LOG_MORE_AREA_BYTES + HVT_CORE_DUMP_AREA_BYTES)
/* These two do what a flashing tool can. */
void hvt_virtual_flash_erase_all(void);
bool hvt_virtual_flash_load(hvt_area area, uint32_t offset, const uint8_t *bytes, size_t size);
/* An area's bytes. Every bit is inverted, except in HVT_AREA_MODELS. */
uint8_t *hvt_virtual_flash_cells(hvt_area area);

#endif
