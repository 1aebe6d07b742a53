#include "hvt_sim.h"

#include <string.h>

#include "hvt_virtual.h"
#include "model/hvt_classifier.h"

int32_t hvt_sim_mailbox[HVT_MAILBOX_BYTES / sizeof(int32_t)];
hvt_board_setup hvt_virtual_setup;

static uint8_t *const mailbox = (uint8_t *)hvt_sim_mailbox;

static const hvt_reset_cause reset_causes[] = {
    [HVT_RESTART_BUTTON] = HVT_RESET_POWER_ON, [HVT_RESTART_BROWN_OUT] = HVT_RESET_BROWN_OUT,
    [HVT_RESTART_CRASH] = HVT_RESET_CRASH,     [HVT_RESTART_WATCHDOG] = HVT_RESET_WATCHDOG,
    [HVT_RESTART_USB] = HVT_RESET_OTHER,
};

void hvt_board_unique_id(uint8_t id[6]) {
    memcpy(id, hvt_virtual_setup.unique_id, sizeof hvt_virtual_setup.unique_id);
}

uint8_t *hvt_board_capture_page(size_t index) {
    static uint8_t pages[HVT_CAPTURE_PAGE_LIMIT][HVT_CAPTURE_PAGE_BYTES];
    hvt_virtual_usage.capture_pages = (uint32_t)index + 1;
    return pages[index];
}

void hvt_board_capture_release(void) {
    hvt_virtual_usage.capture_pages = 0;
}

static uint32_t run(uint32_t size) {
    hvt_run_request request;
    memcpy(&request, mailbox, sizeof request);
    if (hvt_virtual_is_awake()) {
        hvt_virtual_serial_deliver(mailbox + sizeof request, size - sizeof request);
    }
    hvt_virtual_clock_limit(request.until_ms);
    while (!hvt_virtual_clock_at_limit() && !hvt_virtual_mic_needs_sound() &&
           !hvt_virtual_serial_nearly_full() && !hvt_virtual_radio_needs_host()) {
        hvt_virtual_step();
    }
    const hvt_run_reply reply = {
        .now_ms = hvt_virtual_clock_now_ms(),
        .baud = hvt_virtual_serial_baud(),
        .finished = hvt_virtual_clock_at_limit(),
        .needs_sound = hvt_virtual_mic_needs_sound(),
        .needs_radio = hvt_virtual_radio_needs_host(),
        .awake = hvt_virtual_is_awake(),
        .led = hvt_virtual_led(),
    };
    memcpy(mailbox, &reply, sizeof reply);
    return (uint32_t)(sizeof reply + hvt_virtual_serial_collect(mailbox + sizeof reply));
}

static uint32_t classify(void) {
    static hvt_classifier classifier;
    static hvt_decision decision;
    const int32_t *slots = hvt_sim_mailbox;
    hvt_classifier_start(&classifier, &hvt_builtin_model, NULL);
    while (!hvt_classifier_full(&classifier)) {
        slots += 2 * hvt_classifier_feed(&classifier, slots, HVT_MIC_BUFFER_FRAMES);
    }
    hvt_classifier_decide(&classifier, 0, &decision);
    mailbox[0] = (uint8_t)decision.label;
    return 1;
}

static uint32_t load(uint32_t size) {
    hvt_flash_place place;
    memcpy(&place, mailbox, sizeof place);
    mailbox[0] = hvt_virtual_flash_load((hvt_area)place.area, place.offset, mailbox + sizeof place,
                                        size - sizeof place);
    return 1;
}

uint32_t hvt_sim_call(uint32_t call, uint32_t size) {
    switch (call) {
    case HVT_CALL_SET_UP:
        memcpy(&hvt_virtual_setup, mailbox, sizeof hvt_virtual_setup);
        return 0;
    case HVT_CALL_RESET:
        hvt_virtual_reset(reset_causes[mailbox[0]]);
        return 0;
    case HVT_CALL_USAGE:
        memcpy(mailbox, &hvt_virtual_usage, sizeof hvt_virtual_usage);
        return sizeof hvt_virtual_usage;
    case HVT_CALL_ERASE:
        hvt_virtual_flash_erase_all();
        return 0;
    case HVT_CALL_LOAD:
        return load(size);
    case HVT_CALL_READ_SETTINGS:
        return hvt_board_flash_read(HVT_AREA_SETTINGS, 0, mailbox, HVT_SETTINGS_AREA_BYTES)
                   ? HVT_SETTINGS_AREA_BYTES
                   : 0;
    case HVT_CALL_FLIP_RETAINED:
        ((uint8_t *)hvt_board_retained())[(mailbox[0] | mailbox[1] << 8) % HVT_RETAINED_BYTES] ^=
            0x10;
        return 0;
    case HVT_CALL_RUN:
        return run(size);
    case HVT_CALL_SOUND:
        hvt_virtual_mic_supply(hvt_sim_mailbox, size / sizeof *hvt_sim_mailbox);
        return 0;
    case HVT_CALL_RADIO_EVENTS:
        return (uint32_t)hvt_virtual_radio_collect(mailbox);
    case HVT_CALL_RADIO_ANSWER:
        hvt_virtual_radio_answer(mailbox, size);
        return 0;
    case HVT_CALL_CLASSIFY:
        return classify();
    default:
        return 0;
    }
}
