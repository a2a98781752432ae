package blueprint

import (
	"embed"

	"github.com/rcf/rcf/internal/base/jsondoc"
)

// The schemas are draft 7, which compiles in about half the time that 2020-12 takes.
//
//go:embed schemas
var schemaFiles embed.FS

// A set compiles one schema at a time, so the two largest have a set of their own.
var schemas, largeSchemas = jsondoc.NewSchemas(schemaFiles, "schemas"), jsondoc.NewSchemas(schemaFiles, "schemas")

// Schema returns the embedded schema of a document kind, or of "blueprint",
// "manifest", "sidecar", "companions", "library" or "libraries".
func Schema(name string) jsondoc.Schema {
	if name == "blueprint" || name == "manifest" {
		return largeSchemas.Must(name + ".json")
	}
	return schemas.Must(name + ".json")
}

// Prepare compiles schemas on another core, while the caller reads the files that will need them.
func Prepare(names ...string) {
	go func() {
		for _, name := range names {
			Schema(name)
		}
	}()
}

// DefinitionSchema returns the text of blueprint.json's schema, which refers to no other file.
func DefinitionSchema() []byte {
	text, _ := schemaFiles.ReadFile("schemas/blueprint.json") // it is embedded
	return text
}
