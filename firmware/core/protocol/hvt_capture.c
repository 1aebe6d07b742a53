#include "protocol/hvt_capture.h"

#include <string.h>

#include "board.h"
#include "generated/hvt_front_end.h"

#define TAKE_BYTES ((HVT_SAMPLE_RATE + 1u) * HVT_SAMPLE_BYTES)
/* The spare pages let a fast link lag a little without causing a gap. */
#define PAGES (TAKE_BYTES / HVT_CAPTURE_PAGE_BYTES + 4)
#define RING_BYTES (PAGES * HVT_CAPTURE_PAGE_BYTES)

#if PAGES > HVT_CAPTURE_PAGE_LIMIT
#error "A second at this sample rate does not fit the recording pages"
#endif

static struct {
    bool started;
    uint32_t run;
    uint8_t *pages[PAGES];
    uint32_t fetched;   /* the host's offset, which wraps */
    uint32_t oldest;    /* where that is in the ring */
    uint32_t waiting;   /* bytes that the host lacks */
    uint32_t take_left; /* samples still needed for the second under way */
    uint8_t mark;
} capture;

void hvt_capture_reset(void) {
    hvt_board_capture_release();
    memset(&capture, 0, sizeof capture);
}

static uint8_t *byte_at(uint32_t distance) {
    const uint32_t position = (capture.oldest + distance) % RING_BYTES;
    return capture.pages[position / HVT_CAPTURE_PAGE_BYTES] + position % HVT_CAPTURE_PAGE_BYTES;
}

static void store(uint32_t sample) {
    for (unsigned byte = 0; byte < HVT_SAMPLE_BYTES; byte++) {
        *byte_at(capture.waiting++) = (uint8_t)(sample >> 8 * byte);
    }
}

void hvt_capture_take(const hvt_sound *sound) {
    if (!capture.started) {
        return;
    }
    if (sound->faults != 0) {
        capture.mark |= capture.take_left > 0 ? HVT_TAKE_MARK_SPOILED : HVT_TAKE_MARK_AFTER_GAP;
    }
    for (size_t i = 0; i < sound->frames; i++) {
        if (capture.take_left == 0) {
            if (RING_BYTES - capture.waiting < TAKE_BYTES) {
                capture.mark |= HVT_TAKE_MARK_AFTER_GAP;
                return;
            }
            capture.take_left = HVT_SAMPLE_RATE;
            capture.mark |= sound->faults != 0 ? HVT_TAKE_MARK_SPOILED : 0;
        }
        store((uint32_t)hvt_slot_sample(sound->slots[2 * i]));
        if (--capture.take_left == 0) {
            store(capture.mark);
            capture.mark = 0;
        }
    }
}

static bool start(uint32_t run) {
    hvt_capture_reset();
    for (size_t page = 0; page < PAGES; page++) {
        capture.pages[page] = hvt_board_capture_page(page);
        if (capture.pages[page] == NULL) {
            hvt_capture_reset();
            return false;
        }
    }
    capture.run = run;
    capture.started = true;
    return true;
}

uint8_t hvt_capture_answer(const hvt_request *request, hvt_reply *reply) {
    hvt_record_position position;
    if (!hvt_request_take(request, &position, sizeof position)) {
        return HVT_OUTCOME_MALFORMED;
    }
    if ((!capture.started || position.run != capture.run) && !start(position.run)) {
        return HVT_OUTCOME_NO_MEMORY;
    }
    const uint32_t received = position.offset - capture.fetched;
    if (received > capture.waiting) {
        return HVT_OUTCOME_NOT_READY;
    }
    capture.fetched = position.offset;
    capture.oldest = (capture.oldest + received) % RING_BYTES;
    capture.waiting -= received;
    for (; reply->size < capture.waiting && reply->size < sizeof reply->payload; reply->size++) {
        reply->payload[reply->size] = *byte_at((uint32_t)reply->size);
    }
    return HVT_OUTCOME_DONE;
}
