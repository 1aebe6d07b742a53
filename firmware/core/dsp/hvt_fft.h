/* The spectrum of one frame, with no window, up to the top band. */
#ifndef HVT_FFT_H
#define HVT_FFT_H

#include <stddef.h>
#include <stdint.h>

#include "dsp/hvt_fixed.h"
#include "generated/hvt_front_end.h"

/* The last pass yields the bins in zones of this many, and skips the zones above the top band. */
#define HVT_FFT_ZONE_BINS (HVT_FRAME_LENGTH / 8)
#define HVT_FFT_BIN_COUNT (HVT_FFT_ZONE_COUNT * HVT_FFT_ZONE_BINS + 1)

/* The first pass adds up the ring's samples as they are, and has room for this swing. */
#define HVT_FFT_RING_LIMIT (INT32_MAX / HVT_FFT_FIRST_RADIX - 256)

/* Sample n is ring[(start + HVT_FFT_ORIGIN + n) % HVT_FRAME_LENGTH] << ring_shift, in Q31. */
typedef struct {
    const int32_t *ring;
    size_t start; /* a multiple of HVT_HOP */
    int ring_shift;
    int32_t middle_q31;
    int32_t swing_q31; /* no sample is further than this from the middle */
} hvt_frame;

typedef struct {
    hvt_complex work[HVT_FRAME_LENGTH / 2]; /* between the passes */
    hvt_complex bins[HVT_FFT_BIN_COUNT];
    int gain_bits; /* from hvt_mel_bands: a windowed bin's power is its square times 2^this */
} hvt_spectrum;

/* The swing may be at most HVT_FFT_RING_LIMIT << ring_shift and HVT_FFT_INPUT_LIMIT << shift, and
 * `shift` is no less than ring_shift.
 *
 * Bin k, from 1 up, becomes the sum over n of (sample - middle) * exp(2 pi i k n /
 * HVT_FRAME_LENGTH), divided by 2^(shift + HVT_FFT_HALVINGS). */
void hvt_fft(const hvt_frame *frame, int shift, hvt_spectrum *spectrum);

/* A place in a walk up the spectrum: the last bin read, and its rise from the one before. */
typedef struct {
    const hvt_complex *next;
    hvt_complex bin;
    hvt_complex rise;
} hvt_bin_reader;

/* The Hann window, as it acts on a spectrum: 2 X[k] - X[k - 1] - X[k + 1]. */
HVT_INLINE hvt_complex hvt_read_windowed(hvt_bin_reader *reader) {
    hvt_complex above = *reader->next++;
    hvt_complex rise = {above.re - reader->bin.re, above.im - reader->bin.im};
    hvt_complex windowed = {reader->rise.re - rise.re, reader->rise.im - rise.im};
    reader->bin = above;
    reader->rise = rise;
    return windowed;
}

/* Returns a reader whose first windowed bin is `first`. */
HVT_INLINE hvt_bin_reader hvt_reader_at(const hvt_complex *first) {
    hvt_bin_reader reader = {first, first[-1], {0, 0}};
    hvt_read_windowed(&reader);
    return reader;
}

uint32_t hvt_fft_checksum(uint32_t crc);

#endif
