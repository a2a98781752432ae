package jobs

import (
	"cmp"
	"context"
	"iter"

	"github.com/rcf/rcf/jobs/internal/store"
)

// admit stores the runs whose keys are new.
func (t *txn) admit(ctx context.Context, runs []Run, when handOff) ([]Receipt, error) {
	receipts := make([]Receipt, 0, len(runs))
	for chunk := range batches(runs) {
		holders, err := t.claimKeys(ctx, chunk)
		if err != nil {
			return nil, err
		}
		fresh := make([]Run, 0, len(chunk))
		for _, run := range chunk {
			holder := cmp.Or(holders[run.ID], run.ID)
			receipts = append(receipts, Receipt{RunID: holder, Duplicate: holder != run.ID})
			if holder == run.ID {
				fresh = append(fresh, run)
			}
		}
		if err := t.insert(ctx, fresh, when); err != nil {
			return nil, err
		}
	}
	return receipts, nil
}

// batches splits runs by batchSize and batchBytes.
func batches(runs []Run) iter.Seq[[]Run] {
	return func(yield func([]Run) bool) {
		for len(runs) > 0 {
			n := 0
			for size := 0; n < min(len(runs), batchSize) && size < batchBytes; n++ {
				size += len(runs[n].Input)
			}
			if !yield(runs[:n]) {
				return
			}
			runs = runs[n:]
		}
	}
}

// claimKeys returns, for each run that has a key, the id of the run that holds the key.
func (t *txn) claimKeys(ctx context.Context, runs []Run) (map[string]string, error) {
	var rows [][]string
	for _, run := range runs {
		if run.Key != "" {
			rows = append(rows, []string{run.Workspace, run.Job, run.Key, run.ID})
		}
	}
	if len(rows) == 0 {
		return nil, nil
	}
	db := t.client.db
	batch := db.Batch(`in_workspace text, for_job text, wanted text, claimant text`)
	// Without a WHERE, SQLite reads ON as part of a join.
	_, err := t.Exec(ctx, `INSERT INTO jobs_keys (workspace, job, idempotency_key, run) SELECT * FROM`+batch+`WHERE true ON CONFLICT DO NOTHING`,
		store.JSON{Slice: rows})
	if err != nil {
		return nil, err
	}
	pairs, err := store.Rows(ctx, t.Conn, func(pair *[2]string) []any { return []any{&pair[0], &pair[1]} },
		`SELECT claimant, run FROM`+batch+`CROSS JOIN jobs_keys
		WHERE workspace`+db.Matches("in_workspace")+`AND job`+db.Matches("for_job")+`AND idempotency_key`+db.Matches("wanted"),
		store.JSON{Slice: rows})
	holders := make(map[string]string, len(pairs))
	for _, pair := range pairs {
		holders[pair[0]] = pair[1]
	}
	return holders, err
}

func (t *txn) insert(ctx context.Context, runs []Run, when handOff) error {
	if len(runs) == 0 {
		return nil
	}
	var entries []entry
	for _, run := range runs {
		if (when == handOffNow || when == handOffFirst) && !run.DueAt.After(t.now) {
			entries = append(entries, entry{RunID: run.ID, job: run.Job, urgent: when == handOffFirst})
		}
	}
	entryIDs, err := t.dispatch(ctx, entries)
	if err != nil {
		return err
	}
	announced := when != handOffUnseen && t.client.config.OnEvent != nil
	rows := make([][]any, len(runs))
	for i, run := range runs {
		state := Queued
		if entryIDs[run.ID] == 0 {
			state = Scheduled
		}
		rows[i] = []any{
			run.ID, run.Job, run.Workspace, run.Key, state, string(run.Input), entryIDs[run.ID], announced,
			store.Millis(run.CreatedAt), store.Millis(run.DueAt), store.Millis(run.ExpiresAt),
		}
		t.log(Event{Kind: JobScheduled, RunID: run.ID, Job: run.Job})
	}
	_, err = t.Exec(ctx, `
		INSERT INTO jobs_runs (id, job, workspace, idempotency_key, state, input, entry, announced, created_at, due_at, expires_at)
		SELECT * FROM`+t.client.db.Batch(`id text, job text, workspace text, idempotency_key text, state text, input text,
			entry bigint, announced boolean, created_at bigint, due_at bigint, expires_at bigint`), store.JSON{Slice: rows})
	return err
}
