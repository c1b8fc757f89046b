#include "mandelbrot.h"

char shade(int steps) { return steps == MAX_STEPS ? '#' : steps > 11 ? '+' : " .:-"[steps / 3]; }
