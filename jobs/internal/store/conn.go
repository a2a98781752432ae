package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// Conn runs statements, in a transaction or outside one.
type Conn struct {
	db *DB
	on interface {
		ExecContext(context.Context, string, ...any) (sql.Result, error)
		QueryContext(context.Context, string, ...any) (*sql.Rows, error)
	}
}

// JSON passes a slice as one argument, for [DB.Batch] or [DB.InList] to read.
type JSON struct{ Slice any }

// Exec runs a statement and returns how many rows it changed.
func (c Conn) Exec(ctx context.Context, statement string, args ...any) (int64, error) {
	args, err := encode(args)
	if err != nil {
		return 0, err
	}
	result, err := c.on.ExecContext(ctx, c.db.qualify.Replace(statement), args...)
	if err != nil {
		return 0, Scrub(err)
	}
	return result.RowsAffected()
}

// Rows runs a query and reads each row into the fields of a T.
func Rows[T any](ctx context.Context, c Conn, fields func(*T) []any, query string, args ...any) ([]T, error) {
	args, err := encode(args)
	if err != nil {
		return nil, err
	}
	rows, err := c.on.QueryContext(ctx, c.db.qualify.Replace(query), args...)
	if err != nil {
		return nil, Scrub(err)
	}
	defer rows.Close()
	all := []T{}
	for rows.Next() {
		var row T
		targets := fields(&row)
		for i, target := range targets {
			if t, ok := target.(*time.Time); ok {
				targets[i] = (*millis)(t)
			}
		}
		if err := rows.Scan(targets...); err != nil {
			return nil, Scrub(err)
		}
		all = append(all, row)
	}
	return all, Scrub(rows.Err())
}

// Column runs a query of one column.
func Column[T any](ctx context.Context, c Conn, query string, args ...any) ([]T, error) {
	return Rows(ctx, c, func(value *T) []any { return []any{value} }, query, args...)
}

// Value runs a query of one column, and returns its first row or else the zero value.
func Value[T any](ctx context.Context, c Conn, query string, args ...any) (value T, err error) {
	values, err := Column[T](ctx, c, query, args...)
	if len(values) > 0 {
		value = values[0]
	}
	return value, err
}

func encode(args []any) ([]any, error) {
	encoded := make([]any, len(args))
	for i, arg := range args {
		switch arg := arg.(type) {
		case time.Time:
			encoded[i] = Millis(arg)
		case JSON:
			text, err := json.Marshal(arg.Slice)
			if err != nil {
				return nil, err
			}
			encoded[i] = string(text)
		default:
			encoded[i] = arg
		}
	}
	return encoded, nil
}

// Millis returns a time as it is stored.
func Millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return max(t.UnixMilli(), 1)
}

type millis time.Time

// Scan reads anything that is not a time as the zero time, so that one damaged value does not fail a query.
func (m *millis) Scan(value any) error {
	if n, ok := value.(int64); ok && n > 0 {
		*m = millis(time.UnixMilli(n).UTC())
	}
	return nil
}

// Batch returns the FROM item "batch", with a row for each JSON array in the argument $1.
// Columns lists the arrays' elements in order, as in "run text, entry bigint".
func (db *DB) Batch(columns string) string {
	var selected []string
	for i, column := range strings.Split(columns, ",") {
		name, kind, _ := strings.Cut(strings.TrimSpace(column), " ")
		if db.Postgres() {
			selected = append(selected, fmt.Sprintf("(value->>%d)::%s AS %s", i, kind, name))
		} else {
			selected = append(selected, fmt.Sprintf("value->>%d AS %s", i, name))
		}
	}
	source := db.Either("json_each($1)", "jsonb_array_elements($1)")
	return " (SELECT " + strings.Join(selected, ", ") + " FROM " + source + ") AS batch "
}

// Matches compares an indexed column with one of a batch. On PostgreSQL this and [DB.InList]
// avoid a plain equality, which would let stale statistics choose a walk of the whole index.
func (db *DB) Matches(column string) string {
	return db.Either(" = "+column+" ", " = ANY(ARRAY["+column+"]) ")
}

// InList compares a column with the strings of the JSON array in the argument $1.
func (db *DB) InList() string {
	return db.Either(" IN (SELECT value FROM json_each($1)) ", " = ANY(ARRAY(SELECT jsonb_array_elements_text($1))) ")
}

// Either picks the SQL for this database.
func (db *DB) Either(sqlite, postgres string) string {
	if db.Postgres() {
		return postgres
	}
	return sqlite
}
