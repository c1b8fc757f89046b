# .POSIX means -ec; setting .SHELLFLAGS by hand loses the -e
# ARGS:
# WANT: errexit remote
.POSIX:
all:
	@case $$- in *e*) echo errexit $${JOBD_JOB:+remote};; *) echo lost;; esac
