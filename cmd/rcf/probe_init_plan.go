package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/examples"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/journal"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes"
)

type fileAction string

const (
	fileCreate fileAction = "create"
	fileUpdate fileAction = "update"
	// fileKeep is a file of the user's, and fileUnchanged one that is the example's already.
	fileKeep      fileAction = "keep"
	fileUnchanged fileAction = "unchanged"
)

type adapterFile struct {
	Path   string     `json:"path"`
	Role   string     `json:"role"`
	Action fileAction `json:"action"`
}

// An adapterPlan is what probe init writes, and what its --json prints.
type adapterPlan struct {
	OK      bool            `json:"ok"`
	Stack   string          `json:"stack"`
	DryRun  bool            `json:"dryRun"`
	Subject []string        `json:"subject"`
	Files   []adapterFile   `json:"files"`
	Next    []examples.Step `json:"next"`

	batch       journal.Batch
	usesStarter bool
}

func (a *app) planAdapter(files fs.FS, opts probeInitOptions) (*adapterPlan, error) {
	stack := opts.stack
	plan := &adapterPlan{OK: true, Stack: stack.Name, DryRun: opts.dryRun}
	for _, name := range stack.Adapter {
		if _, err := a.planExampleFile(plan, files, stack, name, "adapter"); err != nil {
			return nil, err
		}
	}
	// An adapter that was there before may call other code by now, and its starter may be gone for good.
	if !opts.noStarter && plan.Files[0].Action == fileCreate {
		action, err := a.planExampleFile(plan, files, stack, stack.Starter, "starter")
		if err != nil {
			return nil, err
		}
		plan.usesStarter = action != fileKeep
	}
	return plan, a.planSetting(plan, files, opts)
}

func (plan *adapterPlan) add(role string, action fileAction, change journal.Change) {
	plan.Files = append(plan.Files, adapterFile{change.Path, role, action})
	if action == fileCreate || action == fileUpdate {
		plan.batch.Changes = append(plan.batch.Changes, change)
	}
}

// readBoth returns a file as the example has it, and as the project does, which is nil if it has none.
func readBoth(files fs.FS, stack examples.Stack, name string) (ours, theirs []byte, err error) {
	if ours, err = stack.File(name, files); errors.Is(err, examples.ErrNoModule) {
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

func (a *app) planExampleFile(plan *adapterPlan, files fs.FS, stack examples.Stack, name, role string) (fileAction, error) {
	ours, theirs, err := readBoth(files, stack, name)
	if err != nil {
		return "", err
	}
	action := fileKeep
	if theirs == nil {
		action = fileCreate
	} else if theirs = jsondoc.Text(theirs); bytes.Equal(theirs, ours) {
		action = fileUnchanged
	} else if other, ok := stack.Rival(name, theirs); ok {
		return "", &refusalError{
			tag: "adapter-in-the-way", message: fmt.Sprintf("%s belongs to the %s stack, and no file is overwritten", name, other.Name),
			ways: []way{{"move or delete it, and then", a.again()}},
		}
	}
	plan.add(role, action, journal.Change{Path: name, After: ours})
	return action, nil
}

// planSetting names the stack's subject in probes.json, and keeps the rest of that file.
func (a *app) planSetting(plan *adapterPlan, files fs.FS, opts probeInitOptions) error {
	ours, theirs, err := readBoth(files, opts.stack, probes.ConfigPath)
	if err != nil {
		return err
	}
	wanted, _ := probes.ParseConfig(ours) // the examples' are tested
	plan.Subject = wanted.Subject
	change := journal.Change{Path: probes.ConfigPath, Before: theirs, After: ours}
	if theirs == nil {
		plan.add("setting", fileCreate, change)
		return nil
	}
	set, faults := probes.ParseConfig(theirs)
	if err := faults.Err(); err != nil {
		return err
	}
	switch {
	case slices.Equal(set.Subject, wanted.Subject):
		plan.add("setting", fileUnchanged, change)
		return nil
	case len(set.Subject) > 0 && !opts.force:
		return &refusalError{
			tag: "subject-already-set", message: probes.ConfigPath + " already names the subject " + shellquote.Join(set.Subject...),
			ways: []way{{"to replace it, keeping the waivers", a.again("--force")}},
		}
	}
	setting, _ := jsondoc.AsObject(jsondoc.Text(theirs))
	setting.Set("subject", wanted.Subject)
	change.After = jsondoc.Format(setting)
	plan.add("setting", fileUpdate, change)
	return nil
}
