package result

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rcf/rcf/internal/base/atomicfile"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/project"
)

// Path is a probe's report, from the project's root.
func Path(slug, probe string) string {
	return path.Join(project.ReportsPath(slug), probe+".json")
}

// LoadAll reads a blueprint's saved reports from a project's files, by probe name.
// Each file that is not a report is a fault. rcf-lite's reports load with Extra.Format 0.
func LoadAll(files fs.FS, slug string) ([]*Report, diag.Faults) {
	names, _ := fs.Glob(files, Path(slug, "*")) // a slug holds no pattern
	var reports []*Report
	var faults diag.Faults
	for _, name := range names {
		report, err := Load(files, name)
		if err != nil {
			faults = append(faults, diag.Fault{File: name, Message: "is not a probe's report: " + err.Error(), Fix: "run the probe again, or delete the file"})
			continue
		}
		reports = append(reports, report)
	}
	return reports, faults
}

// Load reads one saved report.
func Load(files fs.FS, name string) (*Report, error) {
	raw, err := jsondoc.ReadFile(files, name)
	if err != nil {
		return nil, err
	}
	var report Report
	if err := json.Unmarshal(jsondoc.Text(raw), &report, jsontext.AllowDuplicateNames(true)); err != nil {
		return nil, err
	}
	if !slices.Contains(byPrecedence, report.Verdict) {
		return nil, errors.New("its aggregateVerdict is not pass, warn, fail or unjudged")
	}
	if report.Extra.Format == 1 {
		report.upgrade()
	}
	return &report, nil
}

// upgrade fills in what format 1 left implicit: it had at most one subject, and one waiver for the whole probe.
func (r *Report) upgrade() {
	if r.Subject.Kind != NoSubject {
		r.Subjects = []Subject{r.Subject}
	}
	for i := range r.Results {
		if r.Results[i].Verdict == Warn {
			r.Results[i].Waiver = r.Extra.Waiver
		}
	}
}

// Save writes the report under a project's root, whole or not at all.
func (r *Report) Save(root string) error {
	if err := atomicfile.WriteIn(root, Path(r.Slug, r.Probe), jsondoc.Format(r)); err != nil {
		return fmt.Errorf("save the report of %s: %w", r.ID(), err)
	}
	return nil
}
