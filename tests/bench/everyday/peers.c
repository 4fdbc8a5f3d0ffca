// The loops of this folder as one would write them in C with OpenMP.
//
// usage: peers [NAME N ROUNDS]
// Prints the milliseconds of a step in the fastest of four laps, and the checksum of laps.mi; or
// else the names that it knows.
#include <math.h>
#include <omp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef WITH_BLAS
#include <cblas.h>
#endif

#define PARALLEL _Pragma("omp parallel for")

enum {
    LAPS = 4,
    BATCH = 16,
    FEATURES = 768,
    BINS = 4096,
};

// `a`, `b` and `c` are scrambled with the seeds 0, 1 and 2, and `out` starts as zeros.
typedef struct {
    int n;
    float *restrict a, *restrict b, *restrict c, *restrict out;
    int *restrict starts, *restrict columns;
} Arrays;

static float scrambled(size_t i)
{
    uint32_t bits = ((uint32_t)i + 1) * 2891336453U;
    return (float)(((bits ^ bits >> 16) * 747796405U) >> 20) / 4096;
}

static int clamp(int i, int n)
{
    return i < 0 ? 0 : i >= n ? n - 1 : i;
}

// ---- Streams and stencils ----------------------------------------------------------------------

static void axpy(Arrays v)
{
    PARALLEL
    for (int i = 0; i < v.n; i++)
        v.out[i] = 1.5F * v.a[i] + v.b[i];
}

static void add_matrices(Arrays v)
{
    PARALLEL
    for (int i = 0; i < v.n * v.n; i++)
        v.out[i] = v.a[i] + v.b[i];
}

static void temporary(Arrays v)
{
    PARALLEL
    for (int i = 0; i < v.n; i++)
        v.c[i] = v.a[i] * v.a[i];
    PARALLEL
    for (int i = 0; i < v.n; i++)
        v.out[i] = v.c[i] + v.c[v.n - 1 - i];
}

static void log_likelihood(Arrays v)
{
    PARALLEL
    for (int i = 0; i < v.n; i++) {
        float p = 1 / (1 + expf(4 - 8 * v.a[i]));
        v.out[i] = -v.b[i] * logf(p) - (1 - v.b[i]) * logf(1 - p);
    }
}

static void jacobi(Arrays v)
{
    int n = v.n;
    PARALLEL
    for (int i = 1; i < n - 1; i++) {
        for (int e = i * n + 1; e < i * n + n - 1; e++)
            v.out[e] = 0.25F * (v.a[e - n] + v.a[e + n] + v.a[e - 1] + v.a[e + 1]) + v.a[e];
    }
}

static void heat(Arrays v)
{
    int n = v.n;
    PARALLEL
    for (int i = 1; i < n - 1; i++) {
        for (int j = 1; j < n - 1; j++) {
            for (int e = (i * n + j) * n + 1; e < (i * n + j) * n + n - 1; e++)
                v.out[e] = 0.4F * v.a[e] + 0.1F * (v.a[e - n * n] + v.a[e + n * n] + v.a[e - n] +
                                                   v.a[e + n] + v.a[e - 1] + v.a[e + 1]);
        }
    }
}

static void blur(Arrays v)
{
    int n = v.n;
    PARALLEL
    for (int y = 0; y < n; y++) {
        for (int x = 0; x < n; x++) {
            float sum = 0;
            for (int j = 0; j < 9; j++) {
                for (int i = 0; i < 9; i++)
                    sum += v.b[j * 9 + i] * v.a[clamp(y + j - 4, n) * n + clamp(x + i - 4, n)];
            }
            v.out[y * n + x] = sum;
        }
    }
}

static void fir(Arrays v)
{
    PARALLEL
    for (int i = 0; i < v.n; i++) {
        float sum = 0;
        for (int k = 0; k < 64; k++)
            sum += v.b[k] * v.a[i + k];
        v.out[i] = sum;
    }
}

static void transpose(Arrays v)
{
    PARALLEL
    for (int i = 0; i < v.n; i++) {
        for (int j = 0; j < v.n; j++)
            v.out[i * v.n + j] = v.a[j * v.n + i];
    }
}

// ---- Products ----------------------------------------------------------------------------------

static float inner(const float *x, const float *y, int n)
{
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += x[k] * y[k];
    return sum;
}

// In the order of loops that a C compiler vectorises.
static void multiply_row(float *restrict row, const float *a, const float *b, int n)
{
    memset(row, 0, (size_t)n * sizeof *row);
    for (int k = 0; k < n; k++) {
        for (int j = 0; j < n; j++)
            row[j] += a[k] * b[k * n + j];
    }
}

static void product(Arrays v)
{
    PARALLEL
    for (int i = 0; i < v.n; i++)
        multiply_row(&v.out[i * v.n], &v.a[i * v.n], v.b, v.n);
}

static void batched_product(Arrays v)
{
    int n = v.n;
    PARALLEL
    for (int i = 0; i < BATCH * n; i++) {
        multiply_row(&v.out[i * n], &v.a[i * n], &v.b[i / n * n * n], n);
        for (int e = i * n; e < i * n + n; e++)
            v.out[e] = fmaxf(v.out[e] - 1, 0);
    }
}

static void gram(Arrays v)
{
    PARALLEL
    for (int i = 0; i < v.n; i++) {
        for (int j = 0; j < v.n; j++)
            v.out[i * v.n + j] = inner(&v.a[i * v.n], &v.a[j * v.n], v.n);
    }
}

// ---- Sums --------------------------------------------------------------------------------------

static void matrix_vector(Arrays v)
{
    PARALLEL
    for (int i = 0; i < v.n; i++)
        v.out[i] = inner(&v.a[i * v.n], v.b, v.n);
}

static void column_means(Arrays v)
{
    int n = v.n;
    float *sums = memset(v.out, 0, (size_t)n * sizeof *sums);
#pragma omp parallel for reduction(+ : sums[:n])
    for (int i = 0; i < n; i++) {
        for (int j = 0; j < n; j++)
            sums[j] += v.a[i * n + j];
    }
    for (int j = 0; j < n; j++)
        sums[j] /= (float)n;
}

static void softmax(Arrays v)
{
    PARALLEL
    for (int i = 0; i < v.n; i++) {
        const float *row = &v.a[i * v.n];
        float highest = -1e30F, sum = 0;
        for (int j = 0; j < v.n; j++)
            highest = fmaxf(highest, row[j]);
        for (int j = 0; j < v.n; j++)
            sum += expf(row[j] - highest);
        for (int j = 0; j < v.n; j++)
            v.out[i * v.n + j] = expf(row[j] - highest) / sum;
    }
}

static void layer_norm(Arrays v)
{
    PARALLEL
    for (int i = 0; i < v.n; i++) {
        const float *row = &v.a[i * FEATURES];
        float mean = 0, variance = 0;
        for (int j = 0; j < FEATURES; j++)
            mean += row[j];
        mean /= FEATURES;
        for (int j = 0; j < FEATURES; j++)
            variance += (row[j] - mean) * (row[j] - mean);
        float scale = 1 / sqrtf(variance / FEATURES + 1e-5F);
        for (int j = 0; j < FEATURES; j++)
            v.out[i * FEATURES + j] = (row[j] - mean) * scale * v.b[j] + 1;
    }
}

static void sparse_product(Arrays v)
{
    PARALLEL
    for (int i = 0; i < v.n; i++) {
        float sum = 0;
        for (int k = v.starts[i]; k < v.starts[i + 1]; k++)
            sum += v.a[k] * v.b[v.columns[k]];
        v.out[i] = sum;
    }
}

// By blocks, since one float would lose the later terms.
static double long_inner(const float *x, const float *y, int n)
{
    double sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < n; i += 1024)
        sum += inner(&x[i], &y[i], n - i < 1024 ? n - i : 1024);
    return sum;
}

static void dot(Arrays v)
{
    v.out[0] = (float)long_inner(v.a, v.b, v.n);
}

static void normalise(Arrays v)
{
    float length = (float)sqrt(long_inner(v.a, v.a, v.n));
    PARALLEL
    for (int i = 0; i < v.n; i++)
        v.a[i] /= length;
}

static void histogram(Arrays v)
{
    int counts[BINS] = {0};
#pragma omp parallel for reduction(+ : counts)
    for (int i = 0; i < v.n; i++)
        counts[(int)(v.a[i] * BINS)]++;
    for (int k = 0; k < BINS; k++)
        v.out[k] = (float)counts[k];
}

// ---- All pairs, and loops that diverge ---------------------------------------------------------

static void gravity(Arrays v)
{
    PARALLEL
    for (int i = 0; i < v.n; i++) {
        float sum = 0;
        for (int j = 0; j < v.n; j++) {
            float dx = v.a[j] - v.a[i], dy = v.b[j] - v.b[i], dz = v.c[j] - v.c[i];
            sum += 1 / sqrtf(dx * dx + dy * dy + dz * dz + 0.01F);
        }
        v.out[i] = sum;
    }
}

static void nearest_centre(Arrays v)
{
    PARALLEL
    for (int i = 0; i < v.n; i++) {
        float least = 1e30F;
        int choice = 0;
        for (int k = 0; k < 256; k++) {
            float distance = fabsf(v.a[i] - v.c[2 * k]) + fabsf(v.b[i] - v.c[2 * k + 1]);
            if (distance < least) {
                least = distance;
                choice = k;
            }
        }
        v.out[i] = (float)choice;
    }
}

static void julia(Arrays v)
{
#pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < v.n; row++) {
        for (int column = 0; column < v.n; column++) {
            float re = 3 * (float)column / (float)v.n - 1.5F, im = 2 * (float)row / (float)v.n - 1;
            int count = 0;
            for (; count < 256 && re * re + im * im < 4; count++) {
                float next = re * re - im * im - 0.8F;
                im = 2 * re * im + 0.156F;
                re = next;
            }
            v.out[row * v.n + column] = (float)count;
        }
    }
}

#ifdef WITH_ISPC
void julia_part(int row, int n, float *out);
void nearest_centre_part(int first, int end, const float *x, const float *y, const float *centres,
                         float *out);

static void julia_in_ispc(Arrays v)
{
#pragma omp parallel for schedule(dynamic)
    for (int row = 0; row < v.n; row++)
        julia_part(row, v.n, v.out);
}

static void nearest_centre_in_ispc(Arrays v)
{
    PARALLEL
    for (int i = 0; i < v.n; i += 1024)
        nearest_centre_part(i, v.n - i < 1024 ? v.n : i + 1024, v.a, v.b, v.c, v.out);
}
#endif

// ---- What the machine can do -------------------------------------------------------------------

// The C library's copy, on every core.
static void copy(Arrays v)
{
#pragma omp parallel
    {
        size_t n = (size_t)v.n, threads = (size_t)omp_get_num_threads();
        size_t first = n * (size_t)omp_get_thread_num() / threads;
        size_t end = n * ((size_t)omp_get_thread_num() + 1) / threads;
        memcpy(v.out + first, v.a + first, (end - first) * sizeof *v.out);
    }
}

#ifdef WITH_BLAS
static void blas(Arrays v)
{
    cblas_sgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, v.n, v.n, v.n, 1, v.a, v.n, v.b, v.n, 0,
                v.out, v.n);
}
#endif

// ---- The race ----------------------------------------------------------------------------------

typedef struct {
    const char *name;
    void (*step)(Arrays v);
    int axes; // an array has `scale` times N to this power elements
    size_t scale;
} Peer;

#define PEER(name, axes, scale)  \
    {                            \
#name, name, axes, scale \
    }

// clang-format off
static const Peer PEERS[] = {
    PEER(add_matrices, 2, 1),  PEER(axpy, 1, 1),              PEER(batched_product, 2, BATCH),
    PEER(blur, 2, 1),          PEER(column_means, 2, 1),      PEER(copy, 1, 1),
    PEER(dot, 1, 1),           PEER(fir, 1, 1),               PEER(gram, 2, 1),
    PEER(gravity, 1, 1),       PEER(heat, 3, 1),              PEER(histogram, 1, 1),
    PEER(jacobi, 2, 1),        PEER(julia, 2, 1),             PEER(log_likelihood, 1, 1),
    PEER(matrix_vector, 2, 1), PEER(layer_norm, 1, FEATURES), PEER(nearest_centre, 1, 1),
    PEER(normalise, 1, 1),     PEER(product, 2, 1),           PEER(softmax, 2, 1),
    PEER(temporary, 1, 1),     PEER(sparse_product, 1, 32),   PEER(transpose, 2, 1),
#ifdef WITH_ISPC
    PEER(julia_in_ispc, 2, 1), PEER(nearest_centre_in_ispc, 1, 1),
#endif
#ifdef WITH_BLAS
    PEER(blas, 2, 1),
#endif
};
// clang-format on

static void *zeros(size_t count)
{
    void *memory = calloc(count, sizeof(float));
    if (!memory)
        exit(EXIT_FAILURE);
    return memory;
}

static float *scramble(size_t count, size_t seed)
{
    float *array = zeros(count);
    for (size_t i = 0; i < count; i++)
        array[i] = scrambled(i + seed);
    return array;
}

static void race(const Peer *peer, int n, int rounds)
{
    size_t count = peer->scale * (size_t)pow(n, peer->axes), room = count + BINS;
    Arrays v = {n,           scramble(room, 0), scramble(room, 1), scramble(room, 2),
                zeros(room), zeros(room),       zeros(room)};
    for (size_t i = 0; peer->step == sparse_product && i < room; i++) {
        v.starts[i] = 32 * (int)i + (int)(scrambled(i) * 16);
        v.columns[i] = ((int)i / 32 + (int)(scrambled(i) * 1024)) % n;
    }
    double fastest = 1e9, sum = 0;
    for (int lap = 0; lap < LAPS; lap++) {
        double start = omp_get_wtime();
        for (int round = 0; round < rounds; round++)
            peer->step(v);
        fastest = fmin(fastest, omp_get_wtime() - start);
    }
    for (size_t i = 0; i < room; i++)
        sum += (peer->step != normalise ? v.out[i] : i < count ? v.a[i] : 0) * (double)(i % 5 + 1);
    printf("%f %f\n", fastest / rounds * 1e3, sum);
}

int main(int argc, char **argv)
{
    for (size_t k = 0; argc == 1 && k < sizeof PEERS / sizeof *PEERS; k++)
        puts(PEERS[k].name);
    for (size_t k = 0; argc == 4 && k < sizeof PEERS / sizeof *PEERS; k++) {
        if (strcmp(PEERS[k].name, argv[1]) == 0) {
            race(&PEERS[k], atoi(argv[2]), atoi(argv[3]));
            return EXIT_SUCCESS;
        }
    }
    return argc == 1 ? EXIT_SUCCESS : EXIT_FAILURE;
}
