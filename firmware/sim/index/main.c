/* The sensor's rules as a program, for the host's reports. Standard input holds a count, that many
 * days of neighbours, and then one hive's records. Standard output gets a verdict for each day. */
#include <stdio.h>

#ifdef _WIN32
#include <fcntl.h>
#include <io.h>
#endif

#include "analysis/hvt_index.h"
#include "storage/hvt_record.h"

static hvt_neighbours neighbours_by_day[UINT16_MAX + 1];
static hvt_index hive;

static void reach(uint32_t time_s) {
    hive.neighbours = neighbours_by_day[(uint16_t)hive.day];
    if (hvt_index_reach(&hive, time_s)) {
        fwrite(&hive.verdict, sizeof hive.verdict, 1, stdout);
    }
}

int main(void) {
#ifdef _WIN32
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
#endif
    uint32_t count = 0;
    hvt_neighbours day;
    if (fread(&count, sizeof count, 1, stdin) != 1) {
        return 1;
    }
    while (count-- > 0 && fread(&day, sizeof day, 1, stdin) == 1) {
        neighbours_by_day[day.day] = day;
    }
    hvt_index_start(&hive);
    /* The host has put a log's hornets, and no other class, into the records' own counts. */
    hive.hornet_slots = UINT8_MAX;
    hvt_record record;
    uint32_t last_time_s = 0;
    while (fread(&record, sizeof record, 1, stdin) == 1) {
        if (hvt_record_is_burst(&record) || record.events & HVT_EVENT_RENAMED) {
            hive.calendar.utc_offset_min = record.utc_offset_min;
            reach(record.time_s);
        }
        hvt_index_add(&hive, &record);
        last_time_s = record.time_s;
    }
    /* Any time that is far enough from the last record's ends its day. */
    reach(last_time_s ^ UINT32_C(0x80000000));
    return 0;
}
