# SPDX-License-Identifier: GPL-2.0

.PHONY: help demo test lint mutate compat bench topics configs soak perf-test
.PHONY: tree save series apply deb backport build run
.NOTPARALLEL:

help:
	@sed -n 's/^## \{0,1\}//p' Makefile

## make demo              build, boot the patched kernel, and show each feature
demo:
	@demo/run

## make test              KUnit, kselftests and perf's shell tests in debug guests
##                          ONLY=regex  ARCH=x86_64|arm64  KERNEL=stock  FLAVOR=release
## make lint              checkpatch, sparse, W=1, shellcheck, and the exported files
## make mutate            undo each state fix, and see its tests fail; ONLY=regex
## make compat            check perf on Debian's older kernels, and the stock perf on ours
## make perf-test         check that 'perf test' passes all that it passes on stock; ONLY=  ARCH=
## make bench             measure beside the stock kernel; ONLY=regex  ARCH=
##                          NATIVE=1 on the running kernel, as root  TABLES=1
## make topics            build every patch, and test each topic by itself; ONLY=regex
## make configs           other compilers, architectures and options; Sphinx; kunit.py; ONLY=regex
## make soak              an hour of random and racing operations; MINUTES=60  SEED=1  ARCH=
## make tree              build/linux: the base, and one commit for each patch
## make save              write the commits of build/linux back to patches/
## make series            build/series/<topic>/: mails, with recipients; SIGNOFF=1 adds yours
## make apply LINUX=dir   apply the series to your own tree, with or without git
## make deb               build/deb/: kernel, header and perf packages
##                          CONFIG=file, or it boots only in QEMU  LSMOD=file  ARCH=x86_64|arm64
## make backport          which fixes Debian 13's kernel needs, and which apply to it
test lint mutate compat bench topics configs soak perf-test tree save series apply deb backport:
	@scripts/$@

## make build             build a kernel and its perf; ARCH=, KERNEL= and FLAVOR= as below
build:
	@scripts/build kernel perf

## make run SCRIPT=file   run a bash script as root in a guest; without SCRIPT, a shell
##                          ARCH=x86_64|arm64  KERNEL=patched|stock  FLAVOR=release|debug
##                          CPUS=2  ICOUNT=1  TIMEOUT=900  LEAKS=1  APPEND='kernel options'
run: build
	@scripts/run

##
## Logs are in build/logs. Downloads and objects are kept in ~/.cache/perf-scoped, or in
## CACHE=dir. MIRROR=url names a Debian mirror, and TARBALL=file the kernel's source.
