package probes

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/probes/result"
)

// Forget deletes the reports of probes that are about to run, so that no old pass outlives a run
// that fails to replace it. It also deletes our reports of probes that the suites no longer have.
func Forget(root string, suites []*Suite, probes []*Probe) error {
	files, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer files.Close()
	var names []string
	for _, suite := range suites {
		if suite.Applied {
			names = append(names, suite.orphans(files.FS())...)
		}
	}
	for _, probe := range probes {
		if probe.Suite.Applied {
			names = append(names, result.Path(probe.Suite.Slug, probe.Name))
		}
	}
	for _, name := range names {
		if err := files.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("delete an old report: %w", err)
		}
	}
	return nil
}

func (s *Suite) orphans(files fs.FS) []string {
	names, _ := fs.Glob(files, result.Path(s.Slug, "*")) // a slug holds no pattern
	return slices.DeleteFunc(names, func(name string) bool {
		if s.Find(strings.TrimSuffix(path.Base(name), ".json")) != nil {
			return true
		}
		report, err := result.Load(files, name)
		return err != nil || report.Extra.Format == 0
	})
}
