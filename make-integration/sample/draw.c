#include <stdio.h>

#include "mandelbrot.h"

void draw_row(int row) {
  for (int column = 0; column < COLUMNS; column++)
    putchar(shade(escape_steps(point_at(column, row))));
  putchar('\n');
}
