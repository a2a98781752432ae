package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/runner/ops"
)

func newJobsNextCommand(a *app) *cobra.Command {
	var zone, from string
	var count int
	cmd := &cobra.Command{
		Use:   "next EXPR",
		Short: "Print the next times of a cron expression; needs no project",
		Example: `  rcf jobs next '0 9 * * MON-FRI'
  rcf jobs next '30 2 * * *' --tz America/New_York --from 2026-03-07T00:00:00Z -n 3`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return misuse(cmd, "the expression is one argument; put it in quotes, as in '0 9 * * 1'")
			}
			return takes(1, 1)(cmd, args)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error {
			slots, err := ops.Next(args[0], zone, from, count)
			return printResult(a, slots, err, func(slots ops.Slots) {
				for _, slot := range slots.Times {
					a.stdout.linef("%s", slot.Format(time.RFC3339))
				}
			})
		},
	}
	cmd.Flags().StringVar(&zone, "tz", "UTC", "read the expression in `ZONE`, such as Europe/Paris")
	cmd.Flags().StringVar(&from, "from", "", "list the times after `TIME`, which is in that zone if it has no offset (default now)")
	cmd.Flags().IntVarP(&count, "count", "n", ops.DefaultSlots, "list `N` times")
	a.bindJSON(cmd)
	return cmd
}
