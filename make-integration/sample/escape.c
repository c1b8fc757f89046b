#include "mandelbrot.h"

int escape_steps(struct point c) {
  int steps = 0;
  for (struct point z = c; steps < MAX_STEPS && z.re * z.re + z.im * z.im <= 4; steps++)
    z = square_and_add(z, c);
  return steps;
}
