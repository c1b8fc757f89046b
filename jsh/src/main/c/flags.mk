# For both C programs. A newer compiler's new warning must not stop a user's build, but it stops CI.
CC = gcc
override CFLAGS += -std=gnu11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -O2 -Wall -Wextra $(if $(CI),-Werror)
BUILD = target
