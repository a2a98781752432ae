package blueprint

import (
	"embed"
	"sync"

	"github.com/rcf/rcf/internal/base/jsondoc"
)

// The schemas are draft 7, and keep to the keywords that jsondoc can check quickly. A test there enforces it.
//
//go:embed schemas
var schemaFiles embed.FS

var schemas = sync.OnceValue(func() *jsondoc.Schemas { return jsondoc.NewSchemas(schemaFiles, "schemas") })

// Schema returns the embedded schema of a document kind, or of another file, such as "blueprint" or "manifest".
func Schema(name string) jsondoc.Schema { return schemas().Must(name + ".json") }

// DefinitionSchema returns the text of blueprint.json's schema, which refers to no other file.
func DefinitionSchema() []byte {
	text, _ := schemaFiles.ReadFile("schemas/blueprint.json") // it is embedded
	return text
}
