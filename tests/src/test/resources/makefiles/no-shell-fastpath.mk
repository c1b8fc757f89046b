# make runs simple lines without a shell, so echo is /bin/echo; any injection switches to dash's builtin
# ARGS:
# WANT: a\tb
# WANT: c
all:
	@echo 'a\tb'
	@echo -e c
