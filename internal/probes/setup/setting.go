package setup

import (
	"errors"
	"io/fs"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes"
)

// editSetting plans a change to the object under one key of probes.json, and keeps the rest of that file.
// edit gets nil if the key is not there, and otherwise an object that has passed the schema.
func (plan *Plan) editSetting(files fs.FS, key string, edit func(setting *jsondoc.Object) error) error {
	before, err := jsondoc.ReadFile(files, probes.ConfigPath)
	action, text := Update, jsondoc.Text(before)
	if errors.Is(err, fs.ErrNotExist) {
		action, text = Create, []byte(`{"formatVersion": 1}`)
	} else if err != nil {
		return diag.Inputf("%s cannot be read (%v); make it a plain file", probes.ConfigPath, err)
	} else if _, faults := probes.ParseConfig(before); faults != nil {
		return faults.Err()
	}
	whole, _ := jsondoc.AsObject(text)
	setting, _ := jsondoc.AsObject(whole.Get(key))
	if err := edit(&setting); err != nil {
		return err
	}
	whole.Set(key, setting)
	after := jsondoc.Format(whole)
	if _, faults := probes.ParseConfig(after); faults != nil {
		return diag.Inputf("that would not be a valid %s: %s", key, faults[0].Advice())
	}
	if action == Update && jsondoc.Equal(text, after) {
		action = Unchanged
	}
	plan.add("setting", action, journal.Change{Path: probes.ConfigPath, Before: before, After: after})
	return nil
}
