package setup

import (
	"bytes"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"

	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/testenv"
)

func TestFilesEqualTheExamples(t *testing.T) {
	for _, stack := range Stacks() {
		for _, name := range append(stack.Adapter, stack.Starter, probes.ConfigPath) {
			name = path.Join(stack.Name, name)
			embedded, err := stackFiles.ReadFile("_stacks/" + name)
			testenv.Must(t, err)
			example, err := os.ReadFile(filepath.Join(testenv.Root(), "examples", name))
			testenv.Must(t, err)
			if !bytes.Equal(embedded, example) {
				t.Errorf("the copies differ; run: cp examples/%s internal/probes/setup/_stacks/%[1]s", name)
			}
		}
	}
}

func TestAdapterKeepsWhatTheUserHas(t *testing.T) {
	stack, _ := Find("python")
	existing := fstest.MapFS{
		"jobqueue.py":     {Data: []byte("# mine\n")},
		"rcf/probes.json": {Data: []byte(`{"formatVersion": 1, "subject": ["mine"], "timeoutMs": 5000}`)},
	}
	_, err := Adapter(existing, stack, Options{})
	if _, ok := errors.AsType[*SubjectSetError](err); !ok {
		t.Errorf("without Force: %v", err)
	}
	plan, err := Adapter(existing, stack, Options{Force: true})
	testenv.Must(t, err)
	want := []File{{"rcf/subject.py", "adapter", Create}, {"jobqueue.py", "starter", Keep}, {"rcf/probes.json", "setting", Update}}
	if !slices.Equal(plan.Files, want) || len(plan.Batch.Changes) != 2 || !bytes.Contains(plan.Batch.Changes[1].After, []byte("5000")) {
		t.Errorf("got %v, with the changes %s", plan.Files, plan.Batch.Changes)
	}
}
