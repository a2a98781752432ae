package jobs

import (
	"context"
	"errors"
	"io/fs"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/runner"
	"github.com/rcf/rcf/internal/runner/ops"
)

type backupJSON struct {
	File string `json:"file"`
}

func newBackupCommand(env *ui.Env) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Back up the SQLite queue to a new file; safe while workers are running",
		Long: `Back up the SQLite queue to a new file; safe while workers are running.

To restore it, stop the workers, delete .rcf/jobs.db*, and copy the file to .rcf/jobs.db.`,
		Example: `  rcf jobs backup jobs-2026-03-08.db`,
		Args:    ui.Takes(1, 1),
		RunE:    func(cmd *cobra.Command, args []string) error { return runBackup(cmd.Context(), env, args[0]) },
	}
	ui.BindJSON(cmd, env)
	return cmd
}

func runBackup(ctx context.Context, env *ui.Env, name string) error {
	return operate(ctx, env, runner.WithoutFiles, func(operator ops.Operator) error {
		file := env.Folder.OutputPath(name)
		err := operator.Client.Backup(ctx, file)
		if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrNotExist) {
			return diag.Inputf("%v; name a new file in a folder that exists", err)
		}
		return printResult(env, backupJSON{file}, err, func(backupJSON) { env.Stdout.Linef("copied the queue to %s", name) })
	})
}
