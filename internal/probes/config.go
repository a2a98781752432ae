package probes

import (
	_ "embed"
	"errors"
	"io/fs"
	"maps"
	"strings"
	"sync"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint/source"
	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/probes/stdio"
	"github.com/rcf/rcf/internal/project"
)

// ConfigPath is the file that says how a project's probes are run.
const ConfigPath = project.ProbesPath

// A Config is the content of that file. A project without one has the zero value.
type Config struct {
	Format    int             `json:"formatVersion"`
	Subject   []string        `json:"subject,omitzero"`
	TimeoutMs float64         `json:"timeoutMs,omitzero"`
	Waivers   []result.Waiver `json:"waivers,omitzero"`
	SignOffs  []SignOff       `json:"signOffs,omitzero"`
	// Others holds the remaining keys: the settings of the other families.
	Others map[string]jsondoc.Raw `json:",embed"`
}

// settings returns each family's piece, by its name.
func (c Config) settings() map[string]jsondoc.Raw {
	settings := map[string]jsondoc.Raw{}
	maps.Copy(settings, c.Others)
	if c.Subject != nil {
		settings[stdio.Name] = jsondoc.Compact(c.Subject)
	}
	return settings
}

//go:embed schemas/probes.json
var sharedSchema []byte

var configSchema = sync.OnceValue(func() jsondoc.Schema {
	whole := engine.AsValue(jsondoc.Raw(sharedSchema)).(engine.Object)
	for _, family := range language().Families() {
		if family.Schema != nil {
			whole["properties"].(engine.Object)[family.Name] = engine.AsValue(family.Schema)
		}
	}
	schema, err := jsondoc.Compile(engine.Encode(whole))
	if err != nil {
		panic(err)
	}
	return schema
})

// ParseConfig reads the file's content. An unknown key is an error, since a
// misspelt "subject" would leave the project's code unchecked.
func ParseConfig(raw []byte) (Config, diag.Faults) {
	var config Config
	doc, faults := jsondoc.Parse(ConfigPath, raw)
	if faults != nil {
		return config, source.AdviseRepair(raw, faults)
	}
	faults = configSchema().Check(doc)
	for i, fault := range faults {
		faults[i].Warning = false
		if field := string(fault.Field); fault.Rule == "pattern" && (strings.Contains(field, ".headers") || strings.Contains(field, ".env")) {
			faults[i].Message = "is not valid here" // without the value, which may be a secret
		}
	}
	doc.Decode(&config)
	return config, faults
}

// LoadConfig reads a project's configuration, and checks that each waiver names one of its probes.
func LoadConfig(p *project.Project) (Config, error) {
	raw, err := jsondoc.ReadFile(p.Files, ConfigPath)
	if errors.Is(err, fs.ErrNotExist) {
		return Config{}, nil
	} else if err != nil {
		return Config{}, diag.Faults{{File: ConfigPath, Message: "cannot be read: " + err.Error(), Fix: "make it a plain file inside the project"}}
	}
	config, faults := ParseConfig(raw)
	if faults == nil && len(config.Waivers) > 0 {
		faults = checkWaivers(config.Waivers, IDs(p))
	}
	return config, faults.Err()
}

// IDs lists the probes of a project's blueprints as SLUG/PROBE.
func IDs(p *project.Project) []string {
	var ids []string
	for _, applied := range p.Applied {
		if suite, err := Open(p, applied); err == nil {
			for _, probe := range suite.Probes {
				ids = append(ids, probe.ID())
			}
		}
	}
	return ids
}
