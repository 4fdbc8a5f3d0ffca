// The loops of this folder that diverge, for peers.c to call on a part of the range.

export void julia_part(uniform int row, uniform int n, uniform float out[])
{
    foreach (column = 0 ... n) {
        float re = 3.0f * column / n - 1.5f, im = 2.0f * row / n - 1;
        int count = 0;
        for (; count < 256 && re * re + im * im < 4; count++) {
            float next = re * re - im * im - 0.8f;
            unmasked {
                im = 2 * re * im + 0.156f;
                re = next;
            }
        }
        out[row * n + column] = count;
    }
}

export void nearest_centre_part(uniform int first, uniform int end, uniform const float x[],
                                uniform const float y[], uniform const float centres[],
                                uniform float out[])
{
    foreach (i = first ... end) {
        float least = 1e30f, own_x = x[i], own_y = y[i];
        int choice = 0;
        for (uniform int k = 0; k < 256; k++) {
            float distance = abs(own_x - centres[2 * k]) + abs(own_y - centres[2 * k + 1]);
            if (distance < least) {
                least = distance;
                choice = k;
            }
        }
        out[i] = choice;
    }
}
