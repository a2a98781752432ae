package jobs

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/runner/ops"
)

type nextOptions struct {
	zone, from string
	count      int
}

func newNextCommand(env *ui.Env) *cobra.Command {
	var options nextOptions
	cmd := &cobra.Command{
		Use:   "next EXPR",
		Short: "Print the next times of a cron expression; works outside a project",
		Example: `  rcf jobs next '0 9 * * MON-FRI'
  rcf jobs next '30 2 * * *' --tz America/New_York --from 2026-03-07T00:00:00Z -n 3`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 1 {
				return ui.Usagef("the expression is one argument; put it in quotes, as in '0 9 * * 1'")
			}
			return ui.Takes(1, 1)(cmd, args)
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(_ *cobra.Command, args []string) error { return runNext(env, args[0], options) },
	}
	cmd.Flags().StringVar(&options.zone, "tz", "UTC", "read the expression in `ZONE`, such as Europe/Paris")
	cmd.Flags().StringVar(&options.from, "from", "", "list the times after `TIME`, which is in that zone if it has no offset (default now)")
	cmd.Flags().IntVarP(&options.count, "count", "n", ops.DefaultSlots, "list `N` times")
	ui.BindJSON(cmd, env)
	return cmd
}

func runNext(env *ui.Env, expression string, options nextOptions) error {
	slots, err := ops.Next(expression, options.zone, options.from, options.count)
	return printResult(env, slots, err, func(slots ops.Slots) {
		for _, slot := range slots.Times {
			env.Stdout.Linef("%s", slot.Format(time.RFC3339))
		}
	})
}
