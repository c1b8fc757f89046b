// Draws the Mandelbrot set. It is split into more files than it needs, to give make work to spread.
#pragma once

enum { COLUMNS = 64, ROWS = 17, MAX_STEPS = 200 };

struct point {
  double re, im;
};

struct point square_and_add(struct point z, struct point c);
int escape_steps(struct point c);
struct point point_at(int column, int row);
char shade(int steps);
void draw_row(int row);
