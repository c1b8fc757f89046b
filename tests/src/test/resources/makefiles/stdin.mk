# an eager forwarder in line 1 eats the input of line 2
# ARGS:
# WANT: got one
# WANT: got two
all:
	@sleep 0.1
	@read x; echo got $$x
	@read x; echo got $$x
