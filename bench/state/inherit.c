// SPDX-License-Identifier: GPL-2.0
/*
 * inherit swap|stat|switch EVENTS COMMAND...
 *
 * Run COMMAND with inherited task events. A switch between its tasks swaps their
 * contexts (swap), swaps them and the values of inherit_stat (stat), or schedules
 * every event out and in (switch).
 */
#include "../bench.h"

int main(int argc, char **argv)
{
	struct events events;

	if (argc < 4)
		errx(1, "usage: inherit swap|stat|switch EVENTS COMMAND...");

	events = parse_events(argv[2]);
	events.attr.inherit = 1;
	events.attr.inherit_stat = !strcmp(argv[1], "stat");

	int fds[events.nr];

	open_events(&events, 0, -1, 0, fds);
	for (int i = 0; i < events.nr; i++)
		check(fcntl(fds[i], F_SETFD, 0));

	/* With an event that is not inherited, the contexts are not clones. */
	if (!strcmp(argv[1], "switch")) {
		events.attr.inherit = 0;
		events.attr.disabled = 1;
		check(fcntl(open_event(&events.attr, 0, -1, -1, 0), F_SETFD, 0));
	}

	execvp(argv[3], argv + 3);
	err(1, "%s", argv[3]);
}
