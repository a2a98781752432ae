// Package scaffold starts a new blueprint.
//
//	files := scaffold.Files("billing", nil, time.Now())
//	err := scaffold.Write("billing", files)
package scaffold

import (
	"embed"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/rcf/rcf/internal/blueprint"
)

//go:embed template
var template embed.FS

// schemaFile is for editors. It is hidden, so it is not part of the blueprint and never reaches a project.
const schemaFile = ".blueprint.schema.json"

// Files returns a blueprint with TODOs to fill in, and one probe that passes. The slug must be in kebab case.
// Numbers replace the template's for some kinds of document.
func Files(slug string, numbers map[blueprint.Kind]int, now time.Time) blueprint.Files {
	folder, _ := fs.Sub(template, "template")
	templates, _ := blueprint.ReadFiles(slug, folder) // they are embedded
	pairs := []string{"{slug}", slug, "{now}", blueprint.Timestamp(now), "{schema}", schemaFile}
	for kind, old := range map[blueprint.Kind]string{blueprint.REQ: "req-001", blueprint.US: "us-101", blueprint.ADR: "adr-001"} {
		if number := numbers[kind]; number > 0 {
			name := fmt.Sprintf("%s-%03d", kind, number)
			pairs = append(pairs, old, name, strings.ToUpper(old), strings.ToUpper(name))
		}
	}
	fill, files := strings.NewReplacer(pairs...), blueprint.Files{}
	for name, text := range templates {
		files[fill.Replace(name)] = []byte(fill.Replace(string(text)))
	}
	files[schemaFile] = blueprint.DefinitionSchema()
	return files
}

// Write makes dir, which must not exist, appear with all of the files or not at all.
func Write(dir string, files blueprint.Files) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o777); err != nil {
		return err
	}
	stage, err := os.MkdirTemp(filepath.Dir(dir), ".rcf-new-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage)
	// A temporary folder is private, so the blueprint gets one of its own inside it.
	staged := filepath.Join(stage, "blueprint")
	for name, data := range files {
		path := filepath.Join(staged, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		if err := os.WriteFile(path, data, 0o666); err != nil {
			return err
		}
	}
	return os.Rename(staged, dir)
}
