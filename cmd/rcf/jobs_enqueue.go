package main

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/runner/ops"
)

func newJobsEnqueueCommand(a *app) *cobra.Command {
	var order ops.Order
	var input, each string
	cmd := &cobra.Command{
		Use:   "enqueue NAME",
		Short: "Add a run of a job, and print its id",
		Example: `  rcf jobs enqueue send-email --input '{"userId": 7}'
  rcf jobs enqueue send-email --input @user.json --delay 10m --expires 1h
  rcf jobs enqueue charge --key order-1041 --workspace acme
  rcf jobs enqueue send-email --each users.jsonl`,
		Args:              takes(1, 1),
		ValidArgsFunction: a.completeJobs(1),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			given := cmd.Flags().Changed
			for _, flag := range []string{"input", "each", "delay", "at", "expires", "key", "workspace"} {
				if given(flag) && cmd.Flag(flag).Value.String() == "" {
					return misuse(cmd, "--%s is empty; is a shell variable unset?", flag)
				}
			}
			switch {
			case given("each") && (given("input") || given("key")):
				return misuse(cmd, "--each adds many runs, so it goes with neither --input nor --key")
			case given("each"):
				return a.enqueueEach(cmd.Context(), args[0], order, each)
			case given("input"):
				if order.Input, err = a.readJobInput(input); err != nil {
					return err
				}
			}
			return a.enqueue(cmd.Context(), args[0], order)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&input, "input", "", "the run's input: `JSON`, @FILE, or - for stdin (default {})")
	flags.StringVar(&each, "each", "", "add a run for each line of JSON in `FILE`, or - for stdin: all or none")
	flags.StringVar(&order.Delay, "delay", "", "run after `DURATION`, such as 90s or 2h")
	flags.StringVar(&order.At, "at", "", "run at `TIME`, such as 2026-03-08T07:00:00Z")
	flags.StringVar(&order.Expires, "expires", "", "do not start after `WHEN`: a time, or a duration from when the run is due")
	flags.StringVar(&order.Key, "key", "", "an idempotency `KEY`: a repeat prints the first run's id, and adds nothing")
	flags.StringVar(&order.Workspace, "workspace", "", "the `WORKSPACE` that the run belongs to")
	a.bindJSON(cmd)
	return cmd
}

func (a *app) enqueue(ctx context.Context, name string, order ops.Order) error {
	return a.operate(ctx, withFiles, func(operator ops.Operator) error {
		receipt, err := operator.Enqueue(ctx, name, order)
		return printResult(a, receipt, err, func(receipt ops.Receipt) {
			if receipt.Duplicate {
				a.stderr.linef("[note] that key is known, so nothing was added")
			}
			a.stdout.linef("%s", receipt.JobID)
		})
	})
}

type receiptsJSON struct {
	Runs []ops.Receipt `json:"runs"`
}

func (a *app) enqueueEach(ctx context.Context, name string, order ops.Order, file string) error {
	const largestBatch = 64 << 20
	raw, err := a.readFileOrStdin(file, largestBatch)
	if err != nil {
		return err
	}
	var inputs []json.RawMessage
	for i, line := range bytes.Split(jsondoc.Text(raw), []byte("\n")) {
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		doc, faults := jsondoc.Parse(file, line)
		if faults != nil {
			faults[0].Line, faults[0].Fix = i+1, faults[0].Fix+" (each line is one whole input)"
			return faults
		}
		inputs = append(inputs, doc.Text)
	}
	return a.operate(ctx, withFiles, func(operator ops.Operator) error {
		receipts, err := operator.EnqueueEach(ctx, name, order, inputs)
		return printResult(a, receiptsJSON{receipts}, err, func(receiptsJSON) {
			for _, receipt := range receipts {
				a.stdout.linef("%s", receipt.JobID)
			}
		})
	})
}

func (a *app) readJobInput(typed string) (input json.RawMessage, err error) {
	source, raw := "--input", []byte(typed)
	if file, isFile := strings.CutPrefix(typed, "@"); isFile || typed == "-" {
		source = file
		if raw, err = a.readFileOrStdin(file, jsondoc.MaxSize); err != nil {
			return nil, err
		}
	}
	doc, faults := jsondoc.Parse(source, raw)
	if faults != nil {
		return nil, faults
	}
	return json.RawMessage(jsondoc.Compact(jsondoc.Raw(doc.Text))), nil
}

func (a *app) readFileOrStdin(name string, limit int) (raw []byte, err error) {
	file := a.stdin
	if name != "-" {
		if file, err = os.Open(a.inputPath(name)); err == nil {
			defer file.Close()
		}
	}
	if err == nil {
		raw, err = io.ReadAll(io.LimitReader(file, int64(limit)+1))
	}
	switch {
	case err != nil:
		return nil, diag.Inputf("%v; name a file that can be read", err)
	case len(raw) > limit:
		return nil, diag.Inputf("%s is over %d MiB; split it", name, limit>>20)
	}
	return raw, nil
}
