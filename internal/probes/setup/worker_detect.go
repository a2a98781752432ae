package setup

import (
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes/worker/kits"
)

const (
	maxSourceFiles = 5000
	maxSourceDepth = 4
	skippedFolders = `^(\..+|node_modules|venv|env|dist|build|rcf|tests?|__tests__|__pycache__|examples?|docs?)$`
)

// A Proposal is a worker that a repository seems to have.
type Proposal struct {
	Stack    string   `json:"stack"`
	Commands []string `json:"commands"`
	// Source is the file that the commands come from. Without one, they are only an example.
	Source string `json:"source,omitzero"`
}

// ProposeWorkers looks for the stacks that a repository depends on, and for the commands of their workers.
func ProposeWorkers(files fs.FS) []Proposal {
	var manifests strings.Builder
	for _, pattern := range []string{"package.json", "pyproject.toml", "Pipfile", "setup.cfg", "setup.py", "requirements*.txt", "requirements*.in", "requirements/*"} {
		names, _ := fs.Glob(files, pattern) // the patterns are valid
		for _, name := range names {
			manifests.WriteString("\n" + regexp.MustCompile(`(?m)^\s*#.*`).ReplaceAllString(textOf(files, name), ""))
		}
	}
	var proposals []Proposal
	for _, name := range kits.Names() {
		kit, _ := kits.Open(name, nil) // rcf's own kits are tested
		proposal := fromProcfile(files, kit)
		// A Procfile that runs the stack's own program needs no other evidence.
		isNamed := proposal.Commands != nil && strings.Contains(proposal.Commands[0], kit.Package)
		if !isNamed && !regexp.MustCompile(`(?im)(^|[\s"'/-])`+kit.Package+`($|[\s"'\[=<>~!;,_-])`).MatchString(manifests.String()) {
			continue
		}
		for _, propose := range []func(fs.FS, *kits.Kit) Proposal{fromPackageScripts, fromSource} {
			if proposal.Commands == nil {
				proposal = propose(files, kit)
			}
		}
		if proposal.Stack = name; proposal.Commands == nil {
			proposal = Proposal{Stack: name, Commands: []string{kit.Example}}
		}
		proposals = append(proposals, proposal)
	}
	return proposals
}

func textOf(files fs.FS, name string) string {
	raw, _ := jsondoc.ReadFile(files, name) // a file that cannot be read proposes nothing
	return strings.ReplaceAll(string(jsondoc.Text(raw)), "\r\n", "\n")
}

func fromProcfile(files fs.FS, kit *kits.Kit) Proposal {
	proposal := Proposal{Source: "Procfile"}
	for _, line := range regexp.MustCompile(`(?m)^([\w-]+):\s*(.+)$`).FindAllStringSubmatch(textOf(files, "Procfile"), -1) {
		if kind, command := line[1], strings.TrimSpace(line[2]); kind != "release" && regexp.MustCompile(kit.Command).MatchString(command+" # "+kind) {
			proposal.Commands = append(proposal.Commands, command)
		}
	}
	return proposal
}

func fromPackageScripts(files fs.FS, kit *kits.Kit) Proposal {
	var manifest struct {
		Scripts map[string]string `json:"scripts"`
	}
	_ = json.Unmarshal([]byte(textOf(files, "package.json")), &manifest) // a broken file proposes nothing
	proposal := Proposal{Source: "package.json"}
	for _, name := range slices.Sorted(maps.Keys(manifest.Scripts)) {
		line := manifest.Scripts[name] + " # " + name
		if regexp.MustCompile(kit.Command).MatchString(line) && !regexp.MustCompile(`watch|nodemon|dev|test|build|lint|debug`).MatchString(line) {
			proposal.Commands = append(proposal.Commands, manifest.Scripts[name])
		}
	}
	return proposal
}

func fromSource(files fs.FS, kit *kits.Kit) (proposal Proposal) {
	names := sourceFiles(files)
	for _, source := range kit.Sources {
		pattern := regexp.MustCompile(source.Pattern)
		for _, name := range names {
			if matches, _ := path.Match(source.Files, path.Base(name)); !matches || !pattern.MatchString(textOf(files, name)) {
				continue
			}
			module := strings.ReplaceAll(strings.TrimPrefix(strings.TrimSuffix(name, path.Ext(name)), "src/"), "/", ".")
			module = strings.TrimSuffix(strings.TrimSuffix(module, ".__init__"), "."+kit.Package)
			command := strings.NewReplacer("FILE", shellquote.Join(name), "MODULE", shellquote.Join(module)).Replace(source.Command)
			if strings.HasPrefix(name, "src/") && strings.Contains(source.Command, "MODULE") {
				command = kit.Runtime.Variable + "=src " + command
			}
			return Proposal{Commands: []string{command}, Source: name}
		}
	}
	return proposal
}

// sourceFiles lists the repository's own files, the shallowest first.
func sourceFiles(files fs.FS) (names []string) {
	skipped := regexp.MustCompile(skippedFolders)
	_ = fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error { // a folder that cannot be read is left out
		switch {
		case len(names) >= maxSourceFiles:
			return fs.SkipAll
		case err != nil || entry.IsDir() && (skipped.MatchString(entry.Name()) || strings.Count(name, "/") >= maxSourceDepth):
			return fs.SkipDir
		case entry.Type().IsRegular():
			names = append(names, name)
		}
		return nil
	})
	slices.SortStableFunc(names, func(a, b string) int { return strings.Count(a, "/") - strings.Count(b, "/") })
	return names
}
