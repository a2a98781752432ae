package workspace

import (
	"cmp"
	"context"
	"time"

	"github.com/rcf/rcf/internal/apply/repair"
	"github.com/rcf/rcf/internal/base/confined"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/blueprint/source"
	"github.com/rcf/rcf/internal/project"
)

// Repair is Change for a project that a git merge may have left unreadable.
func (w Workspace) Repair(ctx context.Context, dryRun bool, prefer repair.Side) (plan *repair.Plan, err error) {
	err = w.commit(ctx, dryRun, func() (journal.Batch, error) {
		files := confined.Dir(w.Root)
		plan, err = repair.New(repair.Input{
			Root: w.Root, Files: files, Shelf: w.Shelf, Prefer: prefer, Now: time.Now(),
			Unmerged:   source.Unmerged(ctx, w.Root, repair.RecordFiles(files)...),
			PastMerges: source.PastMerges(ctx, w.Root, project.ManifestPath),
		})
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return journal.Batch{}, err
		}
		return plan.Batch, nil
	})
	return plan, err
}
