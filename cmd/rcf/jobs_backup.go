package main

import (
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/runner/ops"
)

type backupJSON struct {
	File string `json:"file"`
}

func newJobsBackupCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy the SQLite queue to a new file, consistently, while workers run",
		Long: `Copy the SQLite queue to a new file, consistently, while workers run.

To restore it, stop the workers, delete .rcf/jobs.db*, and copy the file to .rcf/jobs.db.`,
		Example: `  rcf jobs backup jobs-2026-03-08.db`,
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.operate(cmd.Context(), withoutFiles, func(operator ops.Operator) error {
				file := a.outputPath(args[0])
				err := operator.Client.Backup(cmd.Context(), file)
				if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
					return diag.Inputf("%v; name a new file in a folder that exists", err)
				}
				return printResult(a, backupJSON{file}, err, func(backupJSON) { a.stdout.linef("copied the queue to %s", args[0]) })
			})
		},
	}
	a.bindJSON(cmd)
	return cmd
}
