# An ordinary makefile, except that each recipe says where it runs.
CFLAGS = -O2 -Wall
OBJECTS = $(patsubst %.c,%.o,$(wildcard *.c))

mandelbrot: $(OBJECTS)
	@echo "$${JOBD_HOST:-here}: link $@"; $(CC) -o $@ $^

%.o: %.c mandelbrot.h
	@echo "$${JOBD_HOST:-here}: compile $<"; $(CC) $(CFLAGS) -c $<
