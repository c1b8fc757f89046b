#include "mandelbrot.h"

struct point point_at(int column, int row) {
  return (struct point){-2.1 + 2.8 * column / (COLUMNS - 1), -1.1 + 2.2 * row / (ROWS - 1)};
}
