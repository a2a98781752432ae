package export

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"

	"github.com/rcf/rcf/internal/base/atomicfile"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
)

const originPrefix = "# rcf jobs export "

// An origin is the comment that starts an exported file. A later export uses it to find its own files.
type origin struct {
	Runner  string   `json:"runner"`
	Project string   `json:"project"`
	Dir     string   `json:"dir,omitzero"`
	Jobs    []string `json:"jobs"`
}

// file returns a file for some schedules, with its origin.
func (o Options) file(name, content string, schedules ...schedule) File {
	return File{name, originPrefix + string(jsondoc.Compact(origin{o.runner, o.Project, o.Dir, jobNames(schedules)})) + "\n" + content}
}

func readOrigin(path string) (from origin, ok bool) {
	raw, _ := jsondoc.ReadPath(path) // what cannot be read is not ours
	line, _, _ := bytes.Cut(jsondoc.Text(raw), []byte("\n"))
	text, ok := bytes.CutPrefix(line, []byte(originPrefix))
	return from, ok && json.Unmarshal(text, &from) == nil
}

// WriteIn writes the files in a folder. It then deletes this project's earlier exports for the
// runner whose jobs no longer have a schedule, and returns their names.
func (e Export) WriteIn(dir string) (deleted []string, err error) {
	for _, file := range e.Files {
		path := filepath.Join(dir, file.Name)
		if from, ok := readOrigin(path); ok && from.Project != e.options.Project {
			return nil, diag.Inputf("%s was exported by the project %q; choose another folder, or delete that file", path, from.Project)
		}
	}
	for _, file := range e.Files {
		if err := atomicfile.WriteIn(dir, file.Name, []byte(file.Content)); err != nil {
			return nil, err
		}
	}
	entries, _ := os.ReadDir(dir) // it need not exist if there was nothing to write
	isScheduled := func(job string) bool { return slices.Contains(e.options.Scheduled, job) }
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		from, ok := readOrigin(path)
		// Two projects may have the same name, so the folder must match too.
		isOurs := ok && from.Runner == e.options.runner && from.Project == e.options.Project && from.Dir == e.options.Dir
		if !isOurs || slices.ContainsFunc(from.Jobs, isScheduled) {
			continue
		}
		if err := os.Remove(path); err != nil {
			return deleted, err
		}
		deleted = append(deleted, entry.Name())
	}
	return deleted, nil
}
