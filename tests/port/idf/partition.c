/* NOR flash behind the partition table in the file that PARTITIONS names. It lives on between
 * runs in the file that FLASH names, if there is one. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "world.h"

#define SECTOR_BYTES 4096

static uint8_t flash[4 << 20];

__attribute__((constructor)) static void restore_flash(void) {
    memset(flash, 0xFF, sizeof flash);
    FILE *file = getenv("FLASH") ? fopen(getenv("FLASH"), "rb") : NULL;
    if (file) {
        REQUIRE(fread(flash, sizeof flash, 1, file), "the file is whole");
        fclose(file);
    }
}

__attribute__((destructor)) static void save_flash(void) {
    FILE *file = getenv("FLASH") ? fopen(getenv("FLASH"), "wb") : NULL;
    if (file) {
        fwrite(flash, sizeof flash, 1, file);
        fclose(file);
    }
}

const esp_partition_t *esp_partition_find_first(int type, int subtype, const char *label) {
    static esp_partition_t partitions[8];
    REQUIRE(type == ESP_PARTITION_TYPE_DATA && subtype == ESP_PARTITION_SUBTYPE_ANY, "by label");
    FILE *table = fopen(getenv("PARTITIONS"), "r");
    esp_partition_t *found = NULL, *next = partitions;
    for (char line[200], name[17]; !found && fgets(line, sizeof line, table);) {
        if (sscanf(line, "%16[^,], data, %*[^,], %x, %x", name, &next->offset, &next->size) == 3) {
            found = strcmp(name, label) == 0 ? next : NULL;
            next++;
        }
    }
    fclose(table);
    return found;
}

/* NULL for a range that leaves the partition. */
static uint8_t *cells(const esp_partition_t *partition, size_t offset, size_t size) {
    REQUIRE(partition, "a partition that was not found cannot be used");
    return offset + size <= partition->size ? flash + partition->offset + offset : NULL;
}

esp_err_t esp_partition_read(const esp_partition_t *partition, size_t offset, void *bytes,
                             size_t size) {
    const uint8_t *from = cells(partition, offset, size);
    for (size_t at = 0; from && at < size; at++) {
        ((uint8_t *)bytes)[at] = from[at];
    }
    return from ? ESP_OK : ESP_ERR_INVALID_SIZE;
}

esp_err_t esp_partition_write(const esp_partition_t *partition, size_t offset, const void *bytes,
                              size_t size) {
    REQUIRE(!world_mic_is_clocked(), "writing flash stalls the microphone's interrupt");
    uint8_t *to = cells(partition, offset, size);
    for (size_t at = 0; to && at < size; at++) {
        to[at] &= ((const uint8_t *)bytes)[at];
    }
    return to ? ESP_OK : ESP_ERR_INVALID_SIZE;
}

esp_err_t esp_partition_erase_range(const esp_partition_t *partition, size_t offset, size_t size) {
    REQUIRE(!world_mic_is_clocked(), "erasing flash stalls the microphone's interrupt");
    REQUIRE(offset % SECTOR_BYTES == 0 && size % SECTOR_BYTES == 0, "erases are whole sectors");
    uint8_t *to = cells(partition, offset, size);
    if (!to) {
        return ESP_ERR_INVALID_SIZE;
    }
    memset(to, 0xFF, size);
    world_pass_us(size / SECTOR_BYTES * 500000); /* the slowest that an erase may be */
    return ESP_OK;
}

esp_err_t esp_partition_mmap(const esp_partition_t *partition, size_t offset, size_t size,
                             int memory, const void **pointer,
                             esp_partition_mmap_handle_t *handle) {
    static esp_partition_mmap_handle_t mappings;
    REQUIRE(memory == ESP_PARTITION_MMAP_DATA, "instruction memory cannot be read by the byte");
    REQUIRE(++mappings <= 4, "each mapping uses up pages of the MMU");
    *handle = mappings;
    *pointer = cells(partition, offset, size);
    return *pointer ? ESP_OK : ESP_ERR_INVALID_SIZE;
}
