package engine

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/gofrs/flock"
)

// InProbeVariable is set to 1 for every program that a probe starts.
const InProbeVariable = "RCF_IN_PROBE"

const (
	ownName       = "rcf"
	scratchPrefix = "rcf-probe-"
	// A run holds the lock on this file in its scratch folder, and makes binFolder only once it does.
	lockFile  = "lock"
	binFolder = "bin"
)

// A scratch is the folder that one run may write in.
type scratch struct {
	dir      string
	lock     *flock.Flock
	spelling *regexp.Regexp
	// self is the running program, under the name rcf, and env is what children get.
	self string
	env  []string
}

func newScratch(root string) (*scratch, error) {
	dir, err := os.MkdirTemp("", scratchPrefix)
	if err != nil {
		return nil, fmt.Errorf("make a scratch folder for the probes: %w", err)
	}
	// Children print the folder's real path, which must be known to be kept out of reports.
	if absolute, err := filepath.Abs(dir); err == nil {
		dir = absolute
	}
	if resolved, err := filepath.EvalSymlinks(dir); err == nil {
		dir = resolved
	}
	s := &scratch{dir: dir, lock: flock.New(filepath.Join(dir, lockFile)), spelling: spellingOf(dir)}
	if err := s.fill(root); err != nil {
		return nil, errors.Join(err, s.remove())
	}
	return s, nil
}

func (s *scratch) fill(root string) (err error) {
	bin := filepath.Join(s.dir, binFolder)
	if err := errors.Join(s.lock.Lock(), os.Mkdir(bin, 0o777)); err != nil {
		return err
	}
	if s.self, err = os.Executable(); err != nil {
		return err
	}
	if link := filepath.Join(bin, ownName); runtime.GOOS != "windows" && os.Symlink(s.self, link) == nil {
		s.self = link
	}
	s.env = append(os.Environ(), InProbeVariable+"=1", "PROJECT="+root, "PATH="+filepath.Dir(s.self)+string(os.PathListSeparator)+os.Getenv("PATH"))
	return nil
}

// remove unlocks first, since Windows cannot delete a file that is open.
func (s *scratch) remove() error { return errors.Join(s.lock.Unlock(), removeAll(s.dir)) }

func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	// A probe may leave folders that cannot be written, as Go's module cache does.
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}

// NewDir makes an empty folder that lasts until the run ends. Reports show its path as $SCRATCH.
func (r *Run) NewDir() (string, error) { return os.MkdirTemp(r.scratch.dir, "") }

// Command prepares a program to run in dir, from which a relative path to it is taken.
// It gets rcf's environment, with the running rcf first on PATH.
func (r *Run) Command(dir string, words []string) *exec.Cmd {
	program := words[0]
	if program == ownName {
		program = r.scratch.self
	}
	cmd := exec.Command(program, words[1:]...)
	cmd.Dir, cmd.Env = dir, slices.Concat(r.scratch.env, []string{"PWD=" + dir})
	return cmd
}

// Portable puts slashes in each word that is a path in the project and was written on Windows.
func (r *Run) Portable(words []string) []string {
	words = slices.Clone(words)
	for i, word := range words {
		if slashed := strings.ReplaceAll(word, `\`, "/"); slashed != word && filepath.IsLocal(slashed) {
			if _, err := os.Lstat(filepath.Join(r.Root, slashed)); err == nil {
				words[i] = slashed
			}
		}
	}
	return words
}

// Dir is the trial's scratch folder, which is removed when the part ends. A family may make its own folder there.
func (t *Trial) Dir() string { return t.dir }

// WorkDir holds the script's own files.
func (t *Trial) WorkDir() string { return filepath.Join(t.dir, "work") }

func (t *Trial) blueprintDir() string { return filepath.Join(t.dir, "blueprint") }

// Command is [Run.Command], with BLUEPRINT set.
func (t *Trial) Command(dir string, words []string) *exec.Cmd {
	cmd := t.Run.Command(dir, words)
	cmd.Env = append(cmd.Env, "BLUEPRINT="+t.blueprintDir())
	return cmd
}

// CopyBlueprint fills the folder that BLUEPRINT names.
func (t *Trial) CopyBlueprint() (err error) {
	for name, data := range t.probe.Files {
		err = errors.Join(err, writeFile(t.blueprintDir(), name, data))
	}
	return err
}

func (t *Trial) makeFolders() (err error) {
	if t.dir, err = t.Run.NewDir(); err != nil {
		return err
	}
	err = os.Mkdir(t.WorkDir(), 0o777)
	for _, file := range t.probe.Script.files {
		err = errors.Join(err, writeFile(t.WorkDir(), file.Name, file.Data))
	}
	return err
}

func writeFile(dir, name string, data []byte) error {
	path := filepath.Join(dir, filepath.FromSlash(name))
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, data, 0o777) // a blueprint keeps no modes, and may bring programs
}
