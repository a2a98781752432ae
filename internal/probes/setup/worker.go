package setup

import (
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/worker"
)

// A WorkerSetError means that probes.json already names another worker.
type WorkerSetError struct{ Commands []string }

func (e *WorkerSetError) Error() string {
	return probes.ConfigPath + " already names the worker " + strings.Join(e.Commands, " and ")
}

// Worker plans the worker's setting in probes.json, and keeps the rest of that file.
// Of wanted, it uses the stack, the commands and the time zone. force replaces other commands.
func Worker(files fs.FS, wanted worker.Settings, force bool) (*Plan, error) {
	if err := worker.Check(wanted, files); err != nil {
		return nil, err
	}
	before, err := jsondoc.ReadFile(files, probes.ConfigPath)
	action, text := Update, jsondoc.Text(before)
	if errors.Is(err, fs.ErrNotExist) {
		action, text = Create, []byte(`{"formatVersion": 1}`)
	} else if err != nil {
		return nil, diag.Inputf("%s cannot be read (%v); make it a plain file", probes.ConfigPath, err)
	} else if _, faults := probes.ParseConfig(before); faults != nil {
		return nil, faults.Err()
	}
	whole, _ := jsondoc.AsObject(text)
	setting, _ := jsondoc.AsObject(whole.Get(worker.Name))
	if setting != nil {
		var set worker.Settings
		_ = json.Unmarshal(whole.Get(worker.Name), &set) // it has passed the schema
		if !force && (set.Stack != wanted.Stack || !slices.Equal(set.Commands, wanted.Commands)) {
			return nil, &WorkerSetError{set.Commands}
		}
	}
	setting.Set("stack", wanted.Stack)
	setting.Set("commands", wanted.Commands)
	if wanted.TimeZone != "" {
		setting.Set("timeZone", wanted.TimeZone)
	}
	whole.Set(worker.Name, setting)
	after := jsondoc.Format(whole)
	if _, faults := probes.ParseConfig(after); faults != nil {
		return nil, diag.Inputf("that would not be a valid worker: %s", faults[0].Advice())
	}
	if action == Update && jsondoc.Equal(text, after) {
		action = Unchanged
	}
	plan := &Plan{}
	plan.add("setting", action, journal.Change{Path: probes.ConfigPath, Before: before, After: after})
	return plan, nil
}
