package result_test

import (
	"os"
	"testing"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/testenv"
)

// The files were written by the release that had format 1. Do not write them again.
func TestFormat1ReportsOpenWhole(t *testing.T) {
	files := os.DirFS("testdata/format-1")
	for name, want := range map[string]struct{ verdict, subject, waived string }{
		"ack-is-final.json":   {"pass", "rcf's reference subject", ""},
		"arrives-intact.json": {"fail", "false", ""},
		"dead-letters.json":   {"warn", "false", "waived until 2999-01-01: Not yet."},
	} {
		report, err := result.Load(files, name)
		testenv.Must(t, err)
		if string(report.Verdict) != want.verdict || report.Subjects[0].String() != want.subject || report.Findings()[0].Waived != want.waived {
			t.Errorf("%s reads as %+v", name, report)
		}

		report.Subjects, report.Results[0].Waiver = nil, nil
		stored, err := jsondoc.ReadFile(files, name)
		testenv.Must(t, err)
		if again := jsondoc.Compact(report); !jsondoc.Equal(stored, again) {
			t.Errorf("%s has lost something: %s", name, again)
		}
	}
}
