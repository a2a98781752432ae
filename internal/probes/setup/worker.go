package setup

import (
	"io/fs"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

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
	plan := &Plan{}
	return plan, plan.editSetting(files, worker.Name, func(setting *jsondoc.Object) error {
		var set worker.Settings
		_ = json.Unmarshal(jsondoc.Compact(*setting), &set) // it has passed the schema
		if set.Commands != nil && !force && (set.Stack != wanted.Stack || !slices.Equal(set.Commands, wanted.Commands)) {
			return &WorkerSetError{set.Commands}
		}
		setting.Set("stack", wanted.Stack)
		setting.Set("commands", wanted.Commands)
		if wanted.TimeZone != "" {
			setting.Set("timeZone", wanted.TimeZone)
		}
		return nil
	})
}
