package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/jobs"
)

// importTimeout bounds a module's top-level code.
const importTimeout = 30 * time.Second

// A description is what a module exports.
type description struct {
	Fields jsondoc.Raw `json:"fields"`
	// Others are the names that are not fields of a definition, apart from exported functions.
	Others     []string `json:"others"`
	IsDefault  bool     `json:"isDefault"`
	HasHandler bool     `json:"hasHandler"`
}

func (f *Folder) readModule(ctx context.Context, file *File, path string, raw []byte) diag.Faults {
	if bytes.HasPrefix(raw, []byte{0xff, 0xfe}) || bytes.HasPrefix(raw, []byte{0xfe, 0xff}) {
		return diag.Faults{file.fault("", "is saved as UTF-16, which Node does not read", "save it as UTF-8")}
	}
	ctx, cancel := context.WithTimeout(ctx, importTimeout)
	defer cancel()
	module, err := f.node.call(ctx, request{Source: file.Path, Path: path, Keys: moduleKeys}, nil)
	if err != nil {
		return diag.Faults{file.importFault(err)}
	}
	_, faults := file.define(module.Fields)
	if !module.HasHandler {
		faults = append(faults, file.fault("handler", "is not an exported function", "export async function handler(input, job), or start the file's name with _ if it is not a job"))
	}
	defined, _ := jsondoc.AsObject(module.Fields)
	for _, name := range module.Others {
		// A module may export more for its own use, unless that looks like a field which it lacks.
		fault := file.fault(diag.Field("").Key(name), "unknown key", diag.Suggest(name, moduleKeys, "check its spelling, or delete it"))
		if near := diag.Nearest(name, moduleKeys); !module.IsDefault && (near == "" || defined.Get(near) != nil) {
			fault.Message, fault.Fix, fault.Warning = "is exported, but is not a job field", "check its spelling, or do not export it", true
		}
		faults = append(faults, fault)
	}
	file.Job.Handler = f.moduleHandler(path, file.Job.AtMostOnce)
	return faults
}

func (f *Folder) moduleHandler(path string, atMostOnce bool) jobs.Handler {
	return func(ctx context.Context, attempt *jobs.Attempt) error {
		if err := checkJavaScriptNumbers(attempt.Input); err != nil { // a Go program may have enqueued it
			return jobs.Permanent(jobs.CodeInvalidInput, err)
		}
		spend := func(amount int64) error { return attempt.Spend(ctx, amount) }
		_, err := f.node.call(ctx, request{Source: source(attempt), Path: path, Input: jsondoc.Raw(attempt.Input), Attempt: describeAttempt(attempt)}, spend)
		if err == nil {
			return nil
		} else if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		f.options.print(source(attempt), err.Error())
		thrown, wasThrown := errors.AsType[*thrownError](err)
		if wasThrown && thrown.PermanentCode != "" {
			return jobs.Permanent(thrown.PermanentCode, err)
		}
		if atMostOnce && (errors.Is(err, errHostDied) || wasThrown && thrown.IsUncaught) {
			return jobs.Permanent(jobs.CodeAmbiguous, err)
		}
		return err
	}
}

func (f File) importFault(err error) diag.Fault {
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return f.fault("", "needs Node, and there is no node on PATH", "install Node 18 or later, or write the job as a *.json file with a command")
	case errors.Is(err, context.DeadlineExceeded):
		return f.fault("", fmt.Sprintf("was still loading after %s", importTimeout), "move slow work into the handler")
	}
	cause, _, _ := strings.Cut(err.Error(), "\n")
	fault := f.fault("", "cannot be imported: "+cause, "correct the module")
	if thrown, ok := errors.AsType[*thrownError](err); ok {
		fault.Line, fault.Column = thrown.Line, thrown.Column
	}
	return fault
}
