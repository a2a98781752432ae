package probes

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/natefinch/atomic"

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
	file := filepath.Join(root, filepath.FromSlash(ReportPath(r.Slug, r.Probe)))
	if err := os.MkdirAll(filepath.Dir(file), 0o777); err != nil {
		return err
	}
	return atomic.WriteFile(file, bytes.NewReader(jsondoc.Format(r)))
}
