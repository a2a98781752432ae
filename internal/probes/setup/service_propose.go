package setup

import (
	"errors"
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
)

// ErrNoCommand means that no file of the project says how the service starts.
var ErrNoCommand = errors.New("found no web process in a Procfile, no start script in package.json, and no main package beside go.mod or under cmd/")

// A SeveralProgramsError is a Go module in which more than one program could be the service.
type SeveralProgramsError struct{ Packages []string }

func (e *SeveralProgramsError) Error() string {
	return "several programs could be the service: " + strings.Join(e.Packages, ", ")
}

// GoBinary is where a Go service is built. go run would not pass SIGTERM on.
func GoBinary() string {
	if runtime.GOOS == "windows" {
		return ".rcf/service.exe"
	}
	return ".rcf/service"
}

// ProposeService returns the file from which probe init service would take a command, or "".
func ProposeService(files fs.FS) (source string) {
	if _, source, err := proposeLaunch(files); err == nil {
		return source
	}
	return ""
}

// proposeLaunch asks a Procfile first, since that is what production runs.
func proposeLaunch(files fs.FS) (proposed launch, source string, err error) {
	for _, from := range []struct {
		file    string
		propose func(fs.FS, []byte) (launch, error)
	}{{"Procfile", launchFromProcfile}, {"package.json", launchFromPackage}, {"go.mod", launchFromModule}} {
		text, err := jsondoc.ReadFile(files, from.file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		} else if err != nil {
			return proposed, "", diag.Inputf("%s cannot be read (%v); fix it, or use --command", from.file, err)
		}
		if proposed, err = from.propose(files, text); err != nil || proposed.command != nil {
			return proposed, from.file, err
		}
	}
	return proposed, "", ErrNoCommand
}

func launchFromProcfile(_ fs.FS, text []byte) (launch, error) {
	web := regexp.MustCompile(`(?m)^[ \t]*web[ \t]*:[ \t]*(\S.*)$`).FindSubmatch(jsondoc.Text(text))
	if web == nil {
		return launch{}, nil
	}
	return parseLaunch(string(web[1]))
}

// launchFromPackage proposes what the start script runs, since npm start may not pass SIGTERM on.
func launchFromPackage(files fs.FS, text []byte) (launch, error) {
	doc, faults := jsondoc.Parse("package.json", text)
	if faults != nil {
		return launch{}, faults.Err()
	}
	var manifest struct {
		Main            string            `json:"main"`
		Scripts         map[string]string `json:"scripts"`
		Dependencies    map[string]string `json:"dependencies"`
		DevDependencies map[string]string `json:"devDependencies"`
	}
	doc.Decode(&manifest)
	script := "start"
	if manifest.Scripts["start:prod"] != "" {
		script = "start:prod"
	}
	if manifest.Scripts[script] == "" {
		for _, file := range []string{"server.js", manifest.Main} {
			if info, err := fs.Stat(files, path.Clean(file)); err == nil && !info.IsDir() {
				return launch{command: []string{"node", file}}, nil
			}
		}
		return launch{}, nil
	}
	proposed, err := parseLaunch(manifest.Scripts[script])
	if err != nil {
		return proposed, err
	}
	program := proposed.command[0]
	_, notInstalled := fs.Lstat(files, "node_modules/.bin/"+program)
	isPackage := notInstalled == nil || manifest.Dependencies[program] != "" || manifest.DevDependencies[program] != ""
	switch isPlain := slices.Contains([]string{"node", "bun", "deno"}, program) || strings.Contains(program, "/"); {
	case manifest.Scripts["pre"+script] != "" || !isPlain && !isPackage:
		// Only npm runs these as they are meant.
		proposed = launch{command: []string{"npm", "run", script}}
	case !isPlain:
		proposed.command[0] = "node_modules/.bin/" + program
	}
	if manifest.Scripts["build"] != "" && regexp.MustCompile(`(^|[\s/])(dist|build|out|lib|\.output|\.next)(/|\s|$)|^next `).MatchString(manifest.Scripts[script]) {
		proposed.build = []string{"npm", "run", "build"}
	}
	return proposed, nil
}

func launchFromModule(files fs.FS, _ []byte) (launch, error) {
	nested, _ := fs.Glob(files, "cmd/*") // the pattern is valid
	programs := slices.DeleteFunc(append([]string{".", "cmd"}, nested...), func(folder string) bool { return !isMainPackage(files, folder) })
	named := slices.DeleteFunc(slices.Clone(programs), func(folder string) bool {
		return !regexp.MustCompile(`(^|[/_-])(api|app|http|serve|server|service|web)d?$`).MatchString(folder)
	})
	if len(named) == 0 && slices.Contains(programs, ".") {
		named = []string{"."}
	}
	if len(named) > 0 {
		programs = named
	}
	for i, folder := range programs {
		if folder != "." {
			programs[i] = "./" + folder
		}
	}
	switch len(programs) {
	case 0:
		return launch{}, nil
	case 1:
		return launch{build: []string{"go", "build", "-o", GoBinary(), programs[0]}, command: []string{GoBinary()}}, nil
	}
	return launch{}, &SeveralProgramsError{programs}
}

func isMainPackage(files fs.FS, folder string) bool {
	entries, _ := fs.ReadDir(files, folder) // what cannot be read is not proposed
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		if name := entry.Name(); path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return false
		}
		text, _ := jsondoc.ReadFile(files, path.Join(folder, entry.Name()))
		file, err := parser.ParseFile(token.NewFileSet(), "", text, parser.PackageClauseOnly)
		// A generator or a list of tools is left out of the build.
		return err == nil && file.Name.Name == "main" && !regexp.MustCompile(`(?m)^//go:build (ignore|tools|mage)`).Match(text)
	})
}
