#include "mandelbrot.h"

struct point square_and_add(struct point z, struct point c) {
  return (struct point){z.re * z.re - z.im * z.im + c.re, 2 * z.re * z.im + c.im};
}
