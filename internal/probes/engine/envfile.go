package engine

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rcf/rcf/internal/base/checkout"
	"github.com/rcf/rcf/internal/base/jsondoc"
)

// ReadEnvFile returns the NAME=VALUE pairs of a file such as .env, or none if it cannot be read.
// Loaders differ in what they accept, so it takes every line that any of them might, and skips the rest.
func ReadEnvFile(path string) (variables []string) {
	assignment := regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)(?:[ \t]*=|:[ \t])[ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|\x60([^\x60]*)\x60|(.*?)(?:[ \t]+#.*)?$)`)
	unescape := strings.NewReplacer(`\n`, "\n", `\"`, `"`, `\\`, `\`)
	text, _ := jsondoc.ReadPath(path)
	for _, match := range assignment.FindAllStringSubmatch(string(jsondoc.Text(text)), -1) {
		variables = append(variables, match[1]+"="+unescape.Replace(match[2])+match[3]+match[4]+match[5])
	}
	return variables
}

// addProjectEnvFiles covers the places where loaders look: the root, folders such as config/
// and src/shop/, and the folders above it in a monorepo.
func (r *Run) addProjectEnvFiles() {
	const levelsBelow = 2
	r.addEnvFiles(r.Root, levelsBelow)
	for dir, top := r.Root, checkout.Top(r.Root); dir != top; {
		dir = filepath.Dir(dir)
		r.AddEnvFiles(dir)
	}
}

// AddEnvFiles masks the secrets in a folder's .env files, which a subject may load by itself. The project's root is done already.
func (r *Run) AddEnvFiles(dir string) { r.addEnvFiles(dir, 0) }

func (r *Run) addEnvFiles(dir string, levelsBelow int) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
		if entry.IsDir() && levelsBelow > 0 && name[0] != '.' && name != "node_modules" && name != "rcf" {
			r.addEnvFiles(filepath.Join(dir, name), levelsBelow-1)
		}
		// A sample's values are ordinary words, such as "secret".
		isSample := strings.Contains(name, "example") || strings.Contains(name, "sample") || strings.Contains(name, "template")
		isEnvFile := strings.HasPrefix(name, ".env") || strings.HasSuffix(name, ".env") || name == ".flaskenv" || name == ".dev.vars"
		if !isEnvFile || isSample {
			continue
		}
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			r.Secrets.AddEnvironment(ReadEnvFile(filepath.Join(dir, name))...)
		}
	}
}
