/* Prints the prediction for each row on standard input. Rows and cells end in the ASCII
 * record and unit separators, and a text that begins with ' is a category's. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "net.h"

static float value(int feature, const char *cell)
{
#ifdef TEXT
    if (*cell == '\'')
        return net_level(feature, cell + 1);
#endif
    return feature >= 0 && *cell && *cell != '\'' ? strtof(cell, NULL) : NAN;
}

int main(void)
{
    float row[NET_FEATURES], outputs[NET_OUTPUTS];
    char cell[256];
    int length = 0, feature = 0, c;
    if (net_self_test() != 0)
        return 1;
    while ((c = getchar()) != EOF) {
        if (c == '\037') {
            cell[length] = 0;
            row[feature] = value(feature, cell);
            feature++;
            length = 0;
        } else if (c != '\036') {
            cell[length++] = (char)c;
        } else {
#ifdef NET_CLASSES
            printf("%s\037", net_labels[net_predict(row, NULL)]);
#else
            printf("\037");
#endif
            net_predict(row, outputs);
            printf("%.9g\036", (double)outputs[NET_OUTPUTS - 1]);
            feature = 0;
        }
    }
    return 0;
}
