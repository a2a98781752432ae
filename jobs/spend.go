package jobs

import (
	"context"
	"time"

	"github.com/rcf/rcf/jobs/internal/store"
)

// mostSpend caps a day's total for one workspace, so that it cannot overflow.
const mostSpend = 1 << 53

func dayOf(t time.Time) time.Time { return t.Truncate(24 * time.Hour) }

// Spend adds to the day's spend of the run's workspace, in whole units that the project chooses.
// It is stored at once, and counts even if the attempt has been interrupted or later fails.
func (a *Attempt) Spend(ctx context.Context, amount int64) error {
	if amount < 0 || amount > mostSpend {
		return invalidf("an amount spent must be from 0 to %d", int64(mostSpend))
	}
	if a.client == nil {
		return nil // the handler's own test made this Attempt
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), writeTimeout)
	defer cancel()
	// Looking for the run keeps a purged workspace from getting a row back.
	_, err := a.client.exec(ctx, `
		INSERT INTO jobs_spend AS spend (day, workspace, amount) SELECT $1, $2, $3
		WHERE EXISTS (SELECT 1 FROM jobs_runs WHERE id = $4) OR EXISTS (SELECT 1 FROM jobs_history WHERE id = $4)
		ON CONFLICT (day, workspace) DO UPDATE SET amount = `+a.client.db.Either("min", "least")+`(spend.amount + excluded.amount, $5)`,
		dayOf(a.client.config.Clock.Now()), a.Workspace, amount, a.RunID, int64(mostSpend))
	return err
}

// Spent returns what has been reported in this UTC day, by workspace. The key "" is no workspace.
func (c *Client) Spent(ctx context.Context) (map[string]int64, error) {
	type spend struct {
		workspace string
		amount    int64
	}
	rows, err := store.Rows(ctx, c.db.Reader(), func(s *spend) []any { return []any{&s.workspace, &s.amount} },
		`SELECT workspace, amount FROM jobs_spend WHERE day = $1`, dayOf(c.config.Clock.Now()))
	spent := make(map[string]int64, len(rows))
	for _, row := range rows {
		spent[row.workspace] = row.amount
	}
	return spent, err
}

// spentOn is a day's total over all workspaces, as a float so that the sum cannot overflow.
func spentOn(day string) string {
	return `(SELECT coalesce(sum(CAST(amount AS double precision)), 0) FROM jobs_spend WHERE day = ` + day + `)`
}

// stops reports whether the day's total has reached the ceiling, if there is one.
func (s *Safety) stops(spent float64) bool {
	return s != nil && s.DailySpendCeiling > 0 && spent >= float64(s.DailySpendCeiling)
}
