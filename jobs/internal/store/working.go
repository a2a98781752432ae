package store

import (
	"context"
	"database/sql/driver"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
)

// releaseLocks has the server end the transaction of a client that is frozen or cut off, whether
// the server is waiting to read or to write. Otherwise its locks would block every other worker.
const releaseLocks = `SET LOCAL idle_in_transaction_session_timeout = '10s'; SET LOCAL tcp_user_timeout = '10s'`

// beginWork allows the planner only index scans. A queue grows from empty to huge faster than
// its statistics are updated, and a plan based on them would sort or scan all of it for every
// batch. It also makes plans safe to cache. The settings end with the transaction, so they
// cannot leak through a connection pooler.
const beginWork = `BEGIN ISOLATION LEVEL READ COMMITTED;
SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off; SET LOCAL enable_sort = off;
SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off;
SET LOCAL jit = off; SET LOCAL plan_cache_mode = force_generic_plan; ` + releaseLocks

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

type workTx struct {
	ctx context.Context
	tx  pgx.Tx
}

func (t workTx) Commit() error   { return t.tx.Commit(t.ctx) }
func (t workTx) Rollback() error { return t.tx.Rollback(t.ctx) }
