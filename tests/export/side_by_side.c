/* Feeds the 32-bit samples on standard input to two classifiers in turn, in buffers of odd sizes:
 * the first model gets them whole, and the second their top 16 bits. Prints each result. */
#include <stdio.h>
#include <stdlib.h>

#include "hivetone.h"

static int32_t wide[5 * HIVETONE_SAMPLE_RATE];
static int16_t narrow[5 * HIVETONE_SAMPLE_RATE];
static hivetone_classifier classifiers[2];

int main(int count, char **arguments) {
    static const size_t sizes[] = {1, 0, 31, 33, 480, 2 * HIVETONE_SAMPLE_RATE, 7};
    const size_t total = fread(wide, sizeof *wide, 5 * HIVETONE_SAMPLE_RATE, stdin);
    size_t done[2] = {0, 0};
    for (size_t i = 0; i < total; i++) {
        narrow[i] = (int16_t)(wide[i] >> 16);
    }
    for (size_t which = 0; which < 2; which++) {
        const hivetone_model *const model = hivetone_get_model(which);
        if (!hivetone_self_test(&classifiers[which], model) || hivetone_get_model(2) ||
            hivetone_class_name(model, hivetone_class_count(model))) {
            return 1;
        }
        hivetone_start(&classifiers[which], model);
        hivetone_fix_worker_hz(&classifiers[which], (uint16_t)atoi(arguments[count - 1]));
    }
    for (size_t turn = 0; done[0] < total || done[1] < total; turn++) {
        const size_t which = turn % 2, left = total - done[which];
        const size_t size = sizes[turn % 7] < left ? sizes[turn % 7] : left;
        hivetone_result result;
        done[which] += which == 0 ? hivetone_feed_32(&classifiers[0], wide + done[0], size)
                                  : hivetone_feed_16(&classifiers[1], narrow + done[1], size);
        if (hivetone_take_result(&classifiers[which], &result)) {
            printf("%d\t%s\t%f\t%f\t%d\n", (int)which, result.name,
                   (double)result.error_q32 / 0x1p32, result.scores_q16[1] / 0x1p16,
                   result.unfamiliar);
        }
    }
    return 0;
}
