# with 2>&1, two forwarding pipes reorder the output
# ARGS:
# WANT: 1
# WANT: 2
# WANT: 3
# WANT: 4
# WANT: 5
# WANT: 6
all:
	@for i in 1 3 5; do echo $$i; echo $$((i+1)) >&2; done
