package setup

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes"
)

// An OtherStackError is a file that is in the way because it is part of another stack's adapter.
type OtherStackError struct{ Path, Stack string }

func (e *OtherStackError) Error() string {
	return fmt.Sprintf("%s belongs to the %s stack, and rcf will not overwrite it", e.Path, e.Stack)
}

// A SubjectSetError means that probes.json already names a different subject.
type SubjectSetError struct{ Subject []string }

func (e *SubjectSetError) Error() string {
	return probes.ConfigPath + " already names the subject " + shellquote.Join(e.Subject...)
}

// Adapter plans a stack's stdio adapter and its setting in probes.json, for the project with these files.
func Adapter(files fs.FS, stack Stack, options Options) (*Plan, error) {
	plan := &Plan{}
	for _, name := range stack.Adapter {
		if _, err := planExampleFile(plan, files, stack, name, "adapter"); err != nil {
			return nil, err
		}
	}
	// An existing adapter may call the user's own code by now, so do not bring back a deleted starter.
	if !options.NoStarter && plan.Files[0].Action == Create {
		action, err := planExampleFile(plan, files, stack, stack.Starter, "starter")
		if err != nil {
			return nil, err
		}
		plan.UsesStarter = action != Keep
	}
	return plan, planSetting(plan, files, stack, options.Force)
}

// readBoth returns the example's version of a file and the project's, which is nil if the project has none.
func readBoth(files fs.FS, stack Stack, name string) (ours, theirs []byte, err error) {
	if ours, err = stack.file(name, files); errors.Is(err, errNoModule) {
		return nil, nil, diag.Inputf("%v; run go mod init there first", err)
	} else if err != nil {
		return nil, nil, err
	}
	if theirs, err = jsondoc.ReadFile(files, name); errors.Is(err, fs.ErrNotExist) {
		return ours, nil, nil
	} else if err != nil {
		return nil, nil, diag.Inputf("%s is in the way (%v); move it, and run this again", name, err)
	}
	return ours, append([]byte{}, theirs...), nil
}

func planExampleFile(plan *Plan, files fs.FS, stack Stack, name, role string) (Action, error) {
	ours, theirs, err := readBoth(files, stack, name)
	if err != nil {
		return "", err
	}
	action := Keep
	if theirs == nil {
		action = Create
	} else if theirs = jsondoc.Text(theirs); bytes.Equal(theirs, ours) {
		action = Unchanged
	} else if other, ok := stack.rival(name, theirs); ok {
		return "", &OtherStackError{name, other.Name}
	}
	plan.add(role, action, journal.Change{Path: name, After: ours})
	return action, nil
}

// planSetting names the stack's subject in probes.json, and keeps the rest of that file.
func planSetting(plan *Plan, files fs.FS, stack Stack, force bool) error {
	ours, theirs, err := readBoth(files, stack, probes.ConfigPath)
	if err != nil {
		return err
	}
	wanted, _ := probes.ParseConfig(ours) // the embedded files are tested
	plan.Subject = wanted.Subject
	change := journal.Change{Path: probes.ConfigPath, Before: theirs, After: ours}
	if theirs == nil {
		plan.add("setting", Create, change)
		return nil
	}
	set, faults := probes.ParseConfig(theirs)
	if err := faults.Err(); err != nil {
		return err
	}
	switch {
	case slices.Equal(set.Subject, wanted.Subject):
		plan.add("setting", Unchanged, change)
		return nil
	case len(set.Subject) > 0 && !force:
		return &SubjectSetError{set.Subject}
	}
	setting, _ := jsondoc.AsObject(jsondoc.Text(theirs))
	setting.Set("subject", wanted.Subject)
	change.After = jsondoc.Format(setting)
	plan.add("setting", Update, change)
	return nil
}
