// host_loop.mi, in C.
#include <stdio.h>

enum {
    N = 1000000
};

static double xs[N], ys[N];

int main(void)
{
    for (long i = 0; i < N; i++)
        xs[i] = (double)(i % 7);
    double total = 0;
    for (int round = 0; round < 30; round++) {
        for (long i = 0; i < N; i++) {
            ys[i] = 2 * xs[i] + ys[i];
            total += ys[i];
        }
    }
    printf("%.1f\n", total);
    return 0;
}
