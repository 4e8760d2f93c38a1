// SPDX-License-Identifier: GPL-2.0
/* 500 programs that never run. */

#define ONE(name)	__attribute__((section("socket"))) int name(void *ctx) { return 0; }
#define TEN(name)	ONE(name##0) ONE(name##1) ONE(name##2) ONE(name##3) ONE(name##4) \
			ONE(name##5) ONE(name##6) ONE(name##7) ONE(name##8) ONE(name##9)
#define HUNDRED(name)	TEN(name##0) TEN(name##1) TEN(name##2) TEN(name##3) TEN(name##4) \
			TEN(name##5) TEN(name##6) TEN(name##7) TEN(name##8) TEN(name##9)

HUNDRED(idle0) HUNDRED(idle1) HUNDRED(idle2) HUNDRED(idle3) HUNDRED(idle4)

char prog_license[] __attribute__((section("license"), used)) = "GPL";
