package probes

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rcf/rcf/internal/jsondoc"
	"github.com/rcf/rcf/internal/project"
)

// ReportPath is a probe's report, from the project's root.
func ReportPath(slug, probe string) string {
	return path.Join(project.ReportsPath(slug), probe+".json")
}

// LoadReports reads a blueprint's saved reports from a project's files, by probe name.
// Each file that is no report is a fault. rcf-lite's reports load with Extra.Format 0.
func LoadReports(files fs.FS, slug string) ([]*Report, jsondoc.Faults) {
	names, _ := fs.Glob(files, ReportPath(slug, "*")) // a slug holds no pattern
	var reports []*Report
	var faults jsondoc.Faults
	for _, name := range names {
		report, err := loadReport(files, name)
		if err != nil {
			faults = append(faults, jsondoc.Fault{File: name, Message: "is not a probe's report: " + err.Error(), Fix: "run the probe again, or delete the file"})
			continue
		}
		reports = append(reports, report)
	}
	return reports, faults
}

func loadReport(files fs.FS, name string) (*Report, error) {
	raw, err := jsondoc.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	var report Report
	if err := json.Unmarshal(jsondoc.Text(raw), &report, jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, err
	}
	if report.Verdict != Pass && report.Verdict != Warn && report.Verdict != Fail {
		return nil, errors.New("its aggregateVerdict is not pass, warn or fail")
	}
	return &report, nil
}

// save writes the report under a project's root, whole or not at all.
func (r *Report) save(root string) error {
	if err := replaceFile(root, ReportPath(r.Slug, r.Probe), jsondoc.Format(r)); err != nil {
		return fmt.Errorf("save the report of %s: %w", r.ID(), err)
	}
	return nil
}

// replaceFile follows no symlink out of the root. It does not sync: a report that a power cut empties is no pass.
func replaceFile(root, name string, data []byte) error {
	files, err := os.OpenRoot(root)
	if err != nil {
		return err
	}
	defer files.Close()
	if err := files.MkdirAll(path.Dir(name), 0o777); err != nil {
		return err
	}
	draft := name + "." + rand.Text() + ".tmp"
	defer files.Remove(draft) //nolint:errcheck // once it is renamed, it is not there
	if err := files.WriteFile(draft, data, 0o666); err != nil {
		return err
	}
	return files.Rename(draft, name)
}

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
			names = append(names, ReportPath(probe.Suite.Slug, probe.Name))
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
	names, _ := fs.Glob(files, ReportPath(s.Slug, "*")) // a slug holds no pattern
	return slices.DeleteFunc(names, func(name string) bool {
		if s.Find(strings.TrimSuffix(path.Base(name), ".json")) != nil {
			return true
		}
		report, err := loadReport(files, name)
		return err != nil || report.Extra.Format == 0
	})
}
