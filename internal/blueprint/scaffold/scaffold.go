// Package scaffold starts a new blueprint.
//
//	files := scaffold.Files("billing", time.Now())
//	err := scaffold.Write("billing", files)
package scaffold

import (
	"embed"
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
func Files(slug string, now time.Time) blueprint.Files {
	folder, _ := fs.Sub(template, "template")
	files, _ := blueprint.ReadFiles(slug, folder) // they are embedded
	fill := strings.NewReplacer("{slug}", slug, "{now}", blueprint.Timestamp(now), "{schema}", schemaFile)
	for name, text := range files {
		files[name] = []byte(fill.Replace(string(text)))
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
