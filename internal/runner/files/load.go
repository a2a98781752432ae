package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/base/redact"
	"github.com/rcf/rcf/internal/runner/alert"
	"github.com/rcf/rcf/jobs"
)

// Options say where the job files are, and how their handlers run.
type Options struct {
	// Root is where handlers run, and Dir holds the files. Both are absolute.
	Root, Dir string
	// Env is the handlers' environment.
	Env []string
	// Output gets each line that a handler prints, and the job and run that it came from. Nil drops them.
	Output func(source, line string)
	// Secrets are masked in what handlers print and in their errors, which are stored. It may be nil.
	Secrets *redact.Secrets
}

func (o Options) print(source, text string) {
	if o.Output != nil {
		for line := range strings.SplitSeq(text, "\n") {
			o.Output(source, line)
		}
	}
}

// A File is one job's definition.
type File struct {
	// Path is slash-separated, from the root.
	Path        string
	Description string
	Job         jobs.Job
	AlertRoute  alert.Route
	// AsksCatchUp and AsksNoOverlap are set if the file asks for what a blueprint would make the default.
	AsksCatchUp, AsksNoOverlap bool
	// Unrunnable says why this machine cannot run the handler. That matters only to a worker.
	Unrunnable diag.Faults
	Warnings   diag.Faults
}

// CheckInput refuses input that the handler would not receive unchanged.
func (f File) CheckInput(input []byte) error {
	if !isModule(f.Path) {
		return nil
	}
	if err := checkJavaScriptNumbers(input); err != nil {
		return diag.InputError(err.Error())
	}
	return nil
}

func (f File) fault(field diag.Field, message, fix string) diag.Fault {
	return diag.Fault{File: f.Path, Field: field, Rule: "job", Message: message, Fix: fix}
}

// A Folder is the loaded job files, in the order of their names.
type Folder struct {
	Files []File

	options Options
	node    *nodePool
}

// Load reads every job file; a missing folder has none. Bad files are a diag.Faults, with all of their faults.
func Load(ctx context.Context, options Options) (*Folder, error) {
	options.Secrets = cmp.Or(options.Secrets, &redact.Secrets{})
	options.Env = append(slices.Clip(options.Env), "PWD="+options.Root)
	folder := &Folder{options: options, node: &nodePool{options: options}}
	entries, err := os.ReadDir(options.Dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, diag.Faults{folder.fileAt(options.Dir).fault("", "cannot be read as a folder: "+errors.Unwrap(err).Error(), "correct the jobs-dir answer")}
	}
	var faults diag.Faults
	for _, entry := range entries {
		if !entry.IsDir() && isJobFile(entry.Name()) {
			faults = append(faults, folder.add(ctx, filepath.Join(options.Dir, entry.Name()))...)
		}
	}
	if err := cmp.Or(ctx.Err(), faults.Err()); err != nil {
		folder.Close()
		return nil, err
	}
	return folder, nil
}

// Close ends the idle Node children. Call it once no handler is running.
func (f *Folder) Close() { f.node.close() }

func isModule(path string) bool { return strings.EqualFold(filepath.Ext(path), ".mjs") }

// isJobFile leaves out helpers, tests and the files of Node's own tools.
func isJobFile(name string) bool {
	name = strings.ToLower(name)
	switch {
	case name[0] == '_', name[0] == '.', strings.Contains(name, ".test."), strings.Contains(name, ".schema."):
		return false
	case slices.Contains([]string{"package.json", "package-lock.json", "jsconfig.json", "tsconfig.json"}, name):
		return false
	}
	return filepath.Ext(name) == ".json" || filepath.Ext(name) == ".mjs"
}

func (f *Folder) fileAt(path string) File {
	if relative, err := filepath.Rel(f.options.Root, path); err == nil {
		path = relative
	}
	return File{Path: filepath.ToSlash(path)}
}

func (f *Folder) add(ctx context.Context, path string) diag.Faults {
	file := f.fileAt(path)
	raw, err := jsondoc.ReadPath(path)
	if err != nil {
		return diag.Faults{file.fault("", "cannot be read: "+err.Error(), "make it a readable file, or delete it")}
	}
	var faults diag.Faults
	if !isModule(path) {
		faults = f.readCommand(&file, raw)
	} else {
		faults = f.readModule(ctx, &file, path, raw)
	}
	if faults.Err() != nil {
		return faults
	}
	if i := slices.IndexFunc(f.Files, func(other File) bool { return other.Job.Name == file.Job.Name }); i >= 0 {
		return append(faults, file.fault("name", fmt.Sprintf("%q is also the name in %s", file.Job.Name, f.Files[i].Path), "rename one of them"))
	}
	file.Warnings = faults
	f.Files = append(f.Files, file)
	return faults
}
