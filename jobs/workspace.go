package jobs

import (
	"context"
	"crypto/sha256"
	"fmt"

	"github.com/rcf/rcf/jobs/internal/store"
)

const deleteHistory = `DELETE FROM jobs_history WHERE workspace = $1 AND workspace <> ''`

// digest stands for a purged workspace, whose name is not kept.
func digest(workspace string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(workspace))) }

// Purge permanently deletes everything that a workspace has: runs, history, keys, spend and the
// schedules of its own jobs. Its running handlers are interrupted. Its jobs stay unscheduled, even
// if workers still have them, until [Client.Resume] is called with a job's name.
func (c *Client) Purge(ctx context.Context, workspace string) error {
	return c.clear(ctx, workspace, func(t *txn) error {
		if _, err := t.Exec(ctx, `INSERT INTO jobs_purged VALUES ($1) ON CONFLICT DO NOTHING`, digest(workspace)); err != nil {
			return err
		}
		// Schedules go first and history last, because runs move in that direction during the purge.
		err := t.execAll(ctx, workspace,
			`DELETE FROM jobs_failures WHERE job IN (SELECT name FROM jobs_definitions WHERE workspace = $1)`,
			`DELETE FROM jobs_definitions WHERE workspace = $1`,
			`DELETE FROM jobs_runs WHERE workspace = $1 AND state <> 'running'`)
		if err != nil {
			return err
		}
		running, err := store.Column[int64](ctx, t.Conn, `DELETE FROM jobs_runs WHERE workspace = $1 RETURNING entry`, workspace)
		if err != nil {
			return err
		}
		if err := t.Discard(ctx, running); err != nil {
			return err
		}
		return t.execAll(ctx, workspace, deleteHistory,
			`DELETE FROM jobs_keys WHERE workspace = $1`,
			`DELETE FROM jobs_spend WHERE workspace = $1`)
	})
}

// Reset deletes a workspace's finished runs and their idempotency keys.
// Its schedules, its unfinished runs and its spend stay.
func (c *Client) Reset(ctx context.Context, workspace string) error {
	return c.clear(ctx, workspace, func(t *txn) error {
		return t.execAll(ctx, workspace, deleteHistory, `
			DELETE FROM jobs_keys WHERE workspace = $1
			AND NOT EXISTS (SELECT 1 FROM jobs_runs WHERE id = run) AND NOT EXISTS (SELECT 1 FROM jobs_history WHERE id = run)`)
	})
}

func (c *Client) clear(ctx context.Context, workspace string, do func(*txn) error) error {
	if workspace == "" {
		return invalidf("name a workspace")
	}
	if err := checkLabel("workspace", workspace); err != nil {
		return err
	}
	return c.write(ctx, do)
}

func (t *txn) execAll(ctx context.Context, workspace string, statements ...string) error {
	for _, statement := range statements {
		if _, err := t.Exec(ctx, statement, workspace); err != nil {
			return err
		}
	}
	return nil
}
