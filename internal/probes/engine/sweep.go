package engine

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"

	"github.com/rcf/rcf/internal/base/jsondoc"
)

const (
	// abandonedAfter is when a scratch folder with no lock, or a note for a setting that is gone, is deleted.
	abandonedAfter = 7 * 24 * time.Hour
	sweepTime      = 30 * time.Second
	sweepsAtOnce   = 4
)

// Note records that a family's subject holds something outside the scratch folder, such as a database schema.
// Unless done is called, a later run passes the note to [Family.Sweep]. A note must be fit for a file's name.
func (t *Trial) Note(family, note string) (done func()) {
	r := t.Run
	for _, f := range r.language.families {
		if f.Name == family && r.options.NotesDir != "" {
			name := r.notePrefix(f) + note
			_ = writeFile(r.options.NotesDir, name, []byte(r.scratch.dir)) // without it, only the clean-up after a kill is lost
			return func() { _ = os.Remove(filepath.Join(r.options.NotesDir, name)) }
		}
	}
	return func() {}
}

// notePrefix ties a note to a setting, since only the same subject can find what it stands for.
func (r *Run) notePrefix(family *Family) string {
	return fmt.Sprintf("%s-%.6x-", family.Name, sha256.Sum256([]byte(jsondoc.Canonical(r.settingOf(family)))))
}

// sweep deletes what runs that were killed have left.
func (r *Run) sweep(ctx context.Context) {
	folders, _ := os.ReadDir(filepath.Dir(r.scratch.dir))
	for _, entry := range folders {
		dir := filepath.Join(filepath.Dir(r.scratch.dir), entry.Name())
		if entry.IsDir() && strings.HasPrefix(entry.Name(), scratchPrefix) && isAbandoned(dir) {
			_ = removeAll(dir) // it may be another user's
		}
	}

	limited, cancel := context.WithTimeout(ctx, min(cmp.Or(r.options.Timeout, sweepTime), sweepTime))
	defer cancel()
	var sweeps errgroup.Group
	sweeps.SetLimit(sweepsAtOnce)
	notes, _ := os.ReadDir(r.options.NotesDir)
	for _, entry := range notes {
		sweeps.Go(func() error {
			if limited.Err() == nil && r.sweepNote(limited, entry.Name()) && ctx.Err() == nil {
				_ = os.Remove(filepath.Join(r.options.NotesDir, entry.Name()))
			}
			return nil
		})
	}
	_ = sweeps.Wait()
}

// sweepNote reports whether the note is done with. Each gets one try, or a broken subject would slow every run.
func (r *Run) sweepNote(ctx context.Context, name string) bool {
	path := filepath.Join(r.options.NotesDir, name)
	owner, _ := os.ReadFile(path)
	if _, err := os.Stat(string(owner)); len(owner) == 0 || err == nil && !isAbandoned(string(owner)) {
		return isOld(path)
	}
	for _, family := range r.language.families {
		if family.Sweep == nil || r.settingOf(family) == nil {
			continue
		}
		if note, isOwn := strings.CutPrefix(name, r.notePrefix(family)); isOwn {
			family.Sweep(ctx, r, r.settingOf(family), note)
			return true
		}
	}
	return isOld(path)
}

// isAbandoned reports whether the run that made a scratch folder is gone.
func isAbandoned(dir string) bool {
	if _, err := os.Stat(filepath.Join(dir, binFolder)); err != nil {
		return isOld(dir) // it may be about to take the lock
	}
	lock := flock.New(filepath.Join(dir, lockFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	isFree, _ := lock.TryRLock()
	return isFree
}

func isOld(path string) bool {
	info, err := os.Stat(path)
	return err == nil && time.Since(info.ModTime()) > abandonedAfter
}
