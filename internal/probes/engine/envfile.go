package engine

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/rcf/rcf/internal/base/jsondoc"
)

// ReadEnvFile returns the NAME=VALUE pairs of a file such as .env, or none if it cannot be read.
// Loaders differ in what they accept, so it takes every line that any of them might, and skips the rest.
func ReadEnvFile(path string) (variables []string) {
	assignment := regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?([\w.-]+)[ \t]*=[ \t]*(?:"((?:[^"\\]|\\.)*)"|'([^']*)'|(.*?)(?:[ \t]+#.*)?$)`)
	text, _ := jsondoc.ReadPath(path)
	for _, match := range assignment.FindAllStringSubmatch(string(jsondoc.Text(text)), -1) {
		variables = append(variables, match[1]+"="+strings.ReplaceAll(match[2], `\n`, "\n")+match[3]+match[4])
	}
	return variables
}

// AddEnvFiles masks the secrets in a folder's .env files, which a subject may load by itself. The project's root is done already.
func (r *Run) AddEnvFiles(dir string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		name := entry.Name()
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
