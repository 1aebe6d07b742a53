/* The data partitions. */
#include "esp_partition.h"

#include "board.h"

/* NULL where the partition table is not the project's. */
static const esp_partition_t *partition_of(hvt_area area) {
    static const char *const labels[] = {
        [HVT_AREA_SETTINGS] = "settings",  [HVT_AREA_LOG] = "log",
        [HVT_AREA_MODELS] = "models",      [HVT_AREA_LOG_MORE] = "log2",
        [HVT_AREA_CORE_DUMP] = "coredump",
    };
    static const esp_partition_t *found[HVT_AREA_COUNT];
    if (!found[area]) {
        found[area] = esp_partition_find_first(ESP_PARTITION_TYPE_DATA, ESP_PARTITION_SUBTYPE_ANY,
                                               labels[area]);
    }
    return found[area];
}

uint32_t hvt_board_flash_size(hvt_area area) {
    const esp_partition_t *partition = partition_of(area);
    return partition ? partition->size : 0;
}

/* The flash driver refreshes the cache after each write, so the mapping never goes stale. */
const void *hvt_board_flash_map(hvt_area area) {
    static const void *mapped[HVT_AREA_COUNT];
    const esp_partition_t *partition = partition_of(area);
    esp_partition_mmap_handle_t handle;
    if (partition && !mapped[area] &&
        esp_partition_mmap(partition, 0, partition->size, ESP_PARTITION_MMAP_DATA, &mapped[area],
                           &handle) != ESP_OK) {
        mapped[area] = NULL;
    }
    return mapped[area];
}

bool hvt_board_flash_read(hvt_area area, uint32_t offset, void *bytes, size_t size) {
    const esp_partition_t *partition = partition_of(area);
    return partition && esp_partition_read(partition, offset, bytes, size) == ESP_OK;
}

bool hvt_board_flash_write(hvt_area area, uint32_t offset, const void *bytes, size_t size) {
    const esp_partition_t *partition = partition_of(area);
    return partition && esp_partition_write(partition, offset, bytes, size) == ESP_OK;
}

bool hvt_board_flash_erase(hvt_area area, uint32_t offset) {
    const esp_partition_t *partition = partition_of(area);
    return partition && esp_partition_erase_range(partition, offset, HVT_SECTOR_BYTES) == ESP_OK;
}
