package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/riverqueue/river/riverdriver/riversqlite"
	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

const busyTimeout = 30 * time.Second

func connectSQLite(path string) (*DB, error) {
	if path == ":memory:" {
		return nil, fmt.Errorf("%w: a queue cannot be kept in memory; give the path of a file", ErrLocation)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return nil, err
	}
	// Inputs may be personal, and SQLite would make the file readable by all. Closing a file
	// drops the locks that this process has on it, so one that exists is not opened.
	if file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600); err == nil {
		_ = file.Close()
	} else if !errors.Is(err, os.ErrExist) {
		return nil, err
	}
	source := url.URL{
		Scheme:   "file",
		Path:     "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: fmt.Sprintf("_txlock=immediate&_pragma=busy_timeout(%d)&_pragma=synchronous(FULL)", busyTimeout.Milliseconds()),
	}
	db := &DB{qualify: strings.NewReplacer(), path: path}
	if db.Pool, err = sql.Open("sqlite", source.String()); err != nil {
		return nil, err
	}
	if db.readers, err = sql.Open("sqlite", source.String()); err != nil {
		return nil, err
	}
	db.Pool.SetMaxOpenConns(1)
	db.readers.SetMaxOpenConns(5) // watchFiles keeps one
	db.working, db.river, db.listening = db.Pool, riversqlite.New(db.Pool), riversqlite.New(db.readers)
	return db, nil
}

// watchFiles notes the database's files for [DB.CheckFile]. SQLite itself deletes the log and its
// index when the last connection closes, so one connection stays open.
func (db *DB) watchFiles(ctx context.Context) error {
	conn, err := db.readers.Conn(ctx)
	if err != nil {
		return err
	}
	db.release = func() { _ = conn.Close() }
	if _, err := conn.ExecContext(ctx, `PRAGMA schema_version`); err != nil {
		return err
	}
	// The other two are beside the file that a link points to.
	target, err := filepath.EvalSymlinks(db.path)
	if err != nil {
		return err
	}
	db.files = map[string]os.FileInfo{}
	for _, path := range []string{db.path, target + "-wal", target + "-shm"} {
		if db.files[path], err = os.Stat(path); err != nil {
			return err
		}
	}
	return nil
}

// CheckFile returns [ErrGone] if one of SQLite's files has been deleted or replaced. SQLite itself
// would keep writing to the old one, which no other process can open.
func (db *DB) CheckFile() error {
	for path, opened := range db.files {
		now, err := os.Stat(path)
		if errors.Is(err, os.ErrNotExist) || err == nil && !os.SameFile(opened, now) {
			return ErrGone
		}
	}
	return nil
}

// useWAL lets readers work beside the writer. SQLite's busy timeout does not cover this
// switch, so processes that start together have to try again.
func (db *DB) useWAL(ctx context.Context) error {
	for deadline := time.Now().Add(busyTimeout); ; time.Sleep(5 * time.Millisecond) {
		_, err := db.Pool.ExecContext(ctx, `PRAGMA journal_mode = WAL`)
		failed, ok := errors.AsType[*sqlite.Error](err)
		if !ok || failed.Code()&0xff != sqlite3.SQLITE_BUSY || time.Now().After(deadline) {
			return err
		}
	}
}

// Backup writes a snapshot of an SQLite database to a new file, completely or not at all.
func (db *DB) Backup(ctx context.Context, path string) error {
	if _, err := os.Lstat(path); err == nil {
		return &os.PathError{Op: "back up to", Path: path, Err: os.ErrExist}
	}
	// An absolute path keeps SQLite from reading the name as a URI.
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return err
	}
	partial, err := os.CreateTemp(folder, filepath.Base(path)+".partial-*")
	if err != nil {
		return &os.PathError{Op: "back up to", Path: path, Err: errors.Unwrap(err)}
	}
	defer os.Remove(partial.Name())
	_, err = db.readers.ExecContext(ctx, `VACUUM INTO $1`, partial.Name())
	if err := errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	return os.Rename(partial.Name(), path)
}
