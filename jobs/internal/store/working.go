package store

import (
	"context"
	"database/sql/driver"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// beginWork leaves the planner only index scans. A queue swings from empty to huge faster than
// its statistics follow, and a plan that trusts them sorts or scans all of it for every batch.
// With that choice gone, plans are also safe to cache. The settings end with the transaction,
// so they cannot leak through a connection pooler.
const beginWork = `BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off;
SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;
SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan`

type workConnector struct{ driver.Connector }

func (c workConnector) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := c.Connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return workConn{conn.(*stdlib.Conn)}, nil
}

type workConn struct{ *stdlib.Conn }

func (c workConn) BeginTx(ctx context.Context, _ driver.TxOptions) (driver.Tx, error) {
	tx, err := c.Conn.Conn().BeginTx(ctx, pgx.TxOptions{BeginQuery: beginWork})
	return workTx{ctx, tx}, err
}

// CheckNamedValue turns River's arrays into their text, which pgx then sends as it is.
// Left to itself, pgx parses that text back, at twice the cost of the insert.
func (workConn) CheckNamedValue(arg *driver.NamedValue) (err error) {
	if valuer, ok := arg.Value.(driver.Valuer); ok {
		arg.Value, err = driver.DefaultParameterConverter.ConvertValue(valuer)
	}
	return err
}

// QueryContext gives the join in River's fetch the form of [DB.Matches]. River counts on its
// finished jobs to keep the table's statistics up, and we delete ours.
func (c workConn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	return c.Conn.QueryContext(ctx, strings.Replace(query, "river_job.id = locked_jobs.id", "river_job.id = ANY(ARRAY[locked_jobs.id])", 1), args)
}

type workTx struct {
	ctx context.Context
	tx  pgx.Tx
}

func (t workTx) Commit() error   { return t.tx.Commit(t.ctx) }
func (t workTx) Rollback() error { return t.tx.Rollback(t.ctx) }
