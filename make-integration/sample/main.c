#include "mandelbrot.h"

int main(void) {
  for (int row = 0; row < ROWS; row++) draw_row(row);
  return 0;
}
