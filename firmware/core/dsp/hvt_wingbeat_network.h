/* The network that turns a clip's spectral maps into its wingbeat profile. Only hvt_wingbeat.c
 * calls it. hivetone.model.wingbeat says what each layer reads. */
#ifndef HVT_WINGBEAT_NETWORK_H
#define HVT_WINGBEAT_NETWORK_H

#include "dsp/hvt_wingbeat.h"

#if HVT_HAS_WINGBEAT

/* Takes the map of the clip's mean spectrum, where the contrast otherwise lies. */
void hvt_wingbeat_network_start(hvt_wingbeat_totals *totals, const hvt_wingbeat_maps *steady);

/* Takes the maps of each pair of frames in turn. */
void hvt_wingbeat_network_add(hvt_wingbeat_totals *totals, size_t pair,
                              const hvt_wingbeat_maps *maps);

void hvt_wingbeat_network_finish(hvt_wingbeat_totals *totals, hvt_wingbeat_row_q15 *profile);

uint32_t hvt_wingbeat_network_checksum(uint32_t crc);

#endif
#endif
