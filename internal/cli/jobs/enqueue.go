package jobs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/runner"
	"github.com/rcf/rcf/internal/runner/ops"
)

type enqueueOptions struct {
	order       ops.Order
	input, each string
}

func newEnqueueCommand(env *ui.Env) *cobra.Command {
	var options enqueueOptions
	cmd := &cobra.Command{
		Use:   "enqueue NAME",
		Short: "Add a run of a job, and print its id",
		Example: `  rcf jobs enqueue send-email --input '{"userId": 7}'
  rcf jobs enqueue send-email --input @user.json --delay 10m --expires 1h
  rcf jobs enqueue charge --key order-1041 --workspace acme
  rcf jobs enqueue send-email --each users.jsonl`,
		Args:              ui.Takes(1, 1),
		ValidArgsFunction: completeJobs(env, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			given := cmd.Flags().Changed
			for _, flag := range []string{"input", "each", "delay", "at", "expires", "key", "workspace"} {
				if given(flag) && cmd.Flag(flag).Value.String() == "" {
					return ui.Usagef("--%s is empty; is a shell variable unset?", flag)
				}
			}
			if given("each") && (given("input") || given("key")) {
				return ui.Usagef("--each adds many runs, so it cannot be used with --input or --key")
			}
			return runEnqueue(cmd.Context(), env, args[0], options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.input, "input", "", "the run's input: `JSON`, @FILE, or - for stdin (default {})")
	flags.StringVar(&options.each, "each", "", "add a run for each line of JSON in `FILE`, or - for stdin; if a line is bad, no run is added")
	flags.StringVar(&options.order.Delay, "delay", "", "run after `DURATION`, such as 90s or 2h")
	flags.StringVar(&options.order.At, "at", "", "run at `TIME`, such as 2026-03-08T07:00:00Z")
	flags.StringVar(&options.order.Expires, "expires", "", "do not start after `WHEN`: a time, or a duration from when the run is due")
	flags.StringVar(&options.order.Key, "key", "", "an idempotency `KEY`: using it again prints the first run's id and adds no run")
	flags.StringVar(&options.order.Workspace, "workspace", "", "the `WORKSPACE` that the run belongs to")
	ui.BindJSON(cmd, env)
	return cmd
}

func runEnqueue(ctx context.Context, env *ui.Env, name string, options enqueueOptions) (err error) {
	order := options.order
	if options.each != "" {
		return enqueueEach(ctx, env, name, order, options.each)
	}
	if options.input != "" {
		if order.Input, err = readJobInput(env, options.input); err != nil {
			return err
		}
	}
	return operate(ctx, env, runner.WithFiles, func(operator ops.Operator) error {
		receipt, err := operator.Enqueue(ctx, name, order)
		return printResult(env, receipt, err, func(receipt ops.Receipt) {
			if receipt.Duplicate {
				env.Notef("a run with that key already exists, so nothing was added")
			}
			env.Stdout.Linef("%s", receipt.JobID)
		})
	})
}

func readJobInput(env *ui.Env, typed string) (input json.RawMessage, err error) {
	source, raw := "--input", []byte(typed)
	if file, isFile := strings.CutPrefix(typed, "@"); isFile || typed == "-" {
		var content bytes.Buffer
		if err := copyFileOrStdin(env, file, &content, jsondoc.MaxSize); err != nil {
			return nil, err
		}
		source, raw = file, content.Bytes()
	}
	doc, faults := jsondoc.Parse(source, raw)
	if faults != nil {
		return nil, faults
	}
	return json.RawMessage(jsondoc.Compact(jsondoc.Raw(doc.Text))), nil
}

func copyFileOrStdin(env *ui.Env, name string, to io.Writer, limit int64) (err error) {
	file := env.Stdin
	if name != "-" {
		if file, err = os.Open(env.Folder.InputPath(name)); err == nil {
			defer file.Close()
		}
	}
	var size int64
	if err == nil {
		size, err = io.Copy(to, io.LimitReader(file, limit+1))
	}
	switch {
	case errors.Is(err, syscall.ENOSPC):
		return err
	case err != nil:
		return diag.Inputf("%v; name a file that can be read", err)
	case size > limit:
		return diag.Inputf("%s is over %d MiB; split it", name, limit>>20)
	}
	return nil
}
