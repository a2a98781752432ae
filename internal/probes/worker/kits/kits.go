// Package kits holds the code that rcf injects into a worker, and what rcf knows about each stack.
//
//	kit, err := kits.Open("celery", project)
//	err = kit.Extract(dir)
//
// A stack is a folder with a kit.json. It builds on a runtime, which is a folder with a runtime.json.
// docs/kits.md describes both.
package kits

import (
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
)

//go:embed */*.json */*.py */*.cjs
var embedded embed.FS

// A Runtime says how a language's programs are made to load a kit.
type Runtime struct {
	// Variable is the environment variable that loads the kit. Value goes at its start, with
	// FOLDER replaced by the runtime's folder, and Separator comes between that and the user's value.
	Variable  string `json:"variable"`
	Value     string `json:"value"`
	Separator string `json:"separator"`
	// Environment is set for every command.
	Environment map[string]string `json:"environment"`
	// Programs are the interpreters, each with arguments that make it start and do nothing.
	Programs map[string][]string `json:"programs"`
	// Folders, from the command's own, are searched for a program that is not on PATH.
	Folders []string `json:"folders"`
	// Runners, such as "uv run", start the program after them in the same environment.
	Runners []string `json:"runners"`
	// PackageScripts are the programs that run the scripts in package.json.
	PackageScripts []string `json:"packageScripts"`
	// DroppingFlag matches a flag that makes an interpreter ignore Variable.
	DroppingFlag string `json:"droppingFlag"`
}

// A Source says how to find a worker in a repository that does not name its command.
type Source struct {
	// Files is a pattern for base names, and Pattern a regular expression for their text.
	Files   string `json:"files"`
	Pattern string `json:"pattern"`
	// Command may hold FILE, the path of a file that matches, or MODULE, its name as a module.
	Command string `json:"command"`
}

// A Kit is the manifest of one stack.
type Kit struct {
	Name        string  `json:"-"`
	Runtime     Runtime `json:"-"`
	RuntimeName string  `json:"runtime"`
	About       string  `json:"about"`
	Example     string  `json:"example"`
	// Programs are the stack's own launchers, in the form of [Runtime.Programs].
	Programs map[string][]string `json:"programs"`
	// Package is the dependency that shows that a project uses the stack, and Command matches its commands.
	Package string   `json:"package"`
	Command string   `json:"command"`
	Sources []Source `json:"sources"`
	// Blueprints are the suggested arguments for rcf define blueprint add.
	Blueprints []string `json:"blueprints"`
	// Advice says how to fix each kind of finding in this stack.
	Advice map[string]string `json:"advice"`

	files fs.FS
}

// Names lists the kits that come with rcf.
func Names() []string {
	names, _ := fs.Glob(embedded, "*/kit.json") // the pattern is valid
	for i, name := range names {
		names[i] = path.Dir(name)
	}
	return names
}

// IsFolder reports whether a stack's name is the path of a kit in the project.
func IsFolder(stack string) bool { return strings.HasPrefix(stack, "./") }

// Open reads one of rcf's kits, or the one in a folder of the project.
func Open(stack string, project fs.FS) (*Kit, error) {
	holder := fs.FS(embedded)
	if IsFolder(stack) {
		holder = project
	}
	manifest := path.Join(stack, "kit.json")
	text, err := jsondoc.ReadFile(holder, manifest)
	if err != nil && IsFolder(stack) {
		return nil, diag.Inputf("the kit %s cannot be read: %v", stack, err)
	} else if err != nil {
		return nil, diag.Inputf("there is no kit for %q; %s", stack, diag.Suggest(stack, Names(), "the kits are "+strings.Join(Names(), ", ")))
	}
	kit := &Kit{Name: path.Base(stack)}
	if err := json.Unmarshal(jsondoc.Text(text), kit, json.RejectUnknownMembers(true)); err != nil {
		return nil, diag.Inputf("%s: %v", manifest, err)
	}
	if text, err = embedded.ReadFile(path.Join(kit.RuntimeName, "runtime.json")); err != nil {
		return nil, diag.Inputf("%s: there is no runtime %q; use python or node", manifest, kit.RuntimeName)
	}
	if err := json.Unmarshal(text, &kit.Runtime); err != nil {
		return nil, fmt.Errorf("read the runtime %s: %w", kit.RuntimeName, err)
	}
	kit.files, err = fs.Sub(holder, path.Clean(stack))
	return kit, err
}

// Extract writes the kit and its runtime into two folders in dir.
func (k *Kit) Extract(dir string) error {
	runtime, err := fs.Sub(embedded, k.RuntimeName)
	if err != nil {
		return err
	}
	if err := os.CopyFS(filepath.Join(dir, k.RuntimeName), runtime); err != nil {
		return err
	}
	return os.CopyFS(k.Folder(dir), k.files)
}

// Folder is where [Kit.Extract] puts the stack's own files.
func (k *Kit) Folder(dir string) string { return filepath.Join(dir, "stack") }

// Injection is the start of the runtime's variable, for a kit that was extracted to dir.
func (k *Kit) Injection(dir string) string {
	return strings.ReplaceAll(k.Runtime.Value, "FOLDER", filepath.Join(dir, k.RuntimeName))
}

// Launchers lists the programs that load the kit, each with arguments that make it do nothing.
func (k *Kit) Launchers() map[string][]string {
	all := maps.Clone(k.Runtime.Programs)
	maps.Copy(all, k.Programs)
	return all
}

// DropsKit reports whether an interpreter's flag makes it ignore the kit.
func (r Runtime) DropsKit(flag string) bool {
	return r.DroppingFlag != "" && regexp.MustCompile(r.DroppingFlag).MatchString(flag)
}
