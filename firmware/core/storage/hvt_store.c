/* Each write copies every value to the next page, and that page's header goes last. */
#include "storage/hvt_store.h"

#include "board.h"
#include "dsp/hvt_crc.h"
#include "formats/hvt_settings.h"

#define STORE_VERSION 1
#define PAGE_BYTES (2 * HVT_SECTOR_BYTES)
#define PAGES (HVT_SETTINGS_AREA_BYTES / PAGE_BYTES)

typedef struct {
    uint16_t version;
    uint16_t size; /* of the header and the entries */
    uint32_t generation;
    uint32_t crc; /* of the entries, and then of the fields above */
} page_header;

typedef struct {
    uint16_t key;
    uint16_t size;
} entry_header;

/* Set by the first call of the driver that fails. Nothing is written after that. */
static bool flash_failed;

static uint32_t page_start(const page_header *page) {
    return page->generation % PAGES * PAGE_BYTES;
}

static bool fetch(uint32_t offset, void *bytes, size_t size) {
    flash_failed |= !hvt_flash_read(HVT_AREA_SETTINGS, offset, bytes, size);
    return !flash_failed;
}

static void append(page_header *page, const void *bytes, size_t size) {
    flash_failed =
        flash_failed || size > PAGE_BYTES - page->size ||
        !hvt_board_flash_write(HVT_AREA_SETTINGS, page_start(page) + page->size, bytes, size);
    page->size = (uint16_t)(page->size + size);
    page->crc = hvt_crc32(page->crc, bytes, size);
}

/* Returns the CRC of some stored bytes, and appends them to `copy` unless that is NULL. */
static uint32_t pass_over(uint32_t offset, uint32_t size, page_header *copy) {
    uint8_t piece[64];
    uint32_t crc = 0;
    while (size > 0) {
        const uint32_t step = size < sizeof piece ? size : sizeof piece;
        if (!fetch(offset, piece, step)) {
            break;
        }
        crc = hvt_crc32(crc, piece, step);
        if (copy) {
            append(copy, piece, step);
        }
        offset += step;
        size -= step;
    }
    return crc;
}

static uint32_t page_crc(uint32_t entries_crc, const page_header *page) {
    return hvt_crc32(entries_crc, page, offsetof(page_header, crc));
}

/* On flash that holds no whole page, an empty one of generation 0. */
static page_header newest_page(void) {
    page_header newest = {0}, page;
    flash_failed = false;
    for (uint32_t start = 0; start < HVT_SETTINGS_AREA_BYTES; start += PAGE_BYTES) {
        if (fetch(start, &page, sizeof page) && page.version == STORE_VERSION &&
            page.generation > newest.generation && page.size >= sizeof page &&
            page.size <= PAGE_BYTES &&
            page.crc ==
                page_crc(pass_over(start + sizeof page, page.size - sizeof page, NULL), &page)) {
            newest = page;
        }
    }
    return newest;
}

hvt_lookup hvt_store_read(uint16_t key, void *value, size_t capacity, size_t *size) {
    const page_header page = newest_page();
    size_t copied = 0;
    entry_header entry;
    for (uint32_t at = sizeof page;
         copied == 0 && at < page.size && fetch(page_start(&page) + at, &entry, sizeof entry);
         at += sizeof entry + entry.size) {
        if (entry.key == key) {
            copied = entry.size < capacity ? entry.size : capacity;
            fetch(page_start(&page) + at + sizeof entry, value, copied);
        }
    }
    if (size != NULL) {
        *size = flash_failed ? 0 : copied;
    }
    return flash_failed ? HVT_UNREADABLE : copied > 0 ? HVT_FOUND : HVT_ABSENT;
}

/* Older pages hold the older values. A page's start goes last, since that shows it is in use. */
static bool erase_all_but(const page_header *page) {
    for (uint32_t start = 0; start < HVT_SETTINGS_AREA_BYTES; start += PAGE_BYTES) {
        uint32_t first_entry;
        if (start != page_start(page) &&
            fetch(start + sizeof *page, &first_entry, sizeof first_entry) &&
            first_entry != UINT32_MAX) {
            flash_failed = !hvt_board_flash_erase(HVT_AREA_SETTINGS, start + HVT_SECTOR_BYTES) ||
                           !hvt_board_flash_erase(HVT_AREA_SETTINGS, start);
        }
    }
    return !flash_failed;
}

bool hvt_store_write(uint16_t key, const void *value, size_t size) {
    const page_header old = newest_page();
    page_header page = {STORE_VERSION, sizeof page, old.generation + 1, 0};
    for (uint32_t at = 0; at < PAGE_BYTES && !flash_failed; at += HVT_SECTOR_BYTES) {
        flash_failed = !hvt_board_flash_erase(HVT_AREA_SETTINGS, page_start(&page) + at);
    }
    entry_header entry;
    for (uint32_t at = sizeof old;
         at < old.size && fetch(page_start(&old) + at, &entry, sizeof entry);
         at += sizeof entry + entry.size) {
        if (entry.key != key) {
            pass_over(page_start(&old) + at, sizeof entry + entry.size, &page);
        }
    }
    if (size > 0) {
        entry = (entry_header){key, (uint16_t)size};
        append(&page, &entry, sizeof entry);
        append(&page, value, size);
    }
    page.crc = page_crc(page.crc, &page);
    return !flash_failed &&
           hvt_board_flash_write(HVT_AREA_SETTINGS, page_start(&page), &page, sizeof page) &&
           newest_page().generation == page.generation &&
           (key < HVT_FIRST_SECRET_KEY || erase_all_but(&page));
}
