package probes

import (
	"embed"
	"errors"
	"io/fs"
	"strings"
	"sync"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/probes/result"
	"github.com/rcf/rcf/internal/project"
)

// ConfigPath is the file that says how a project's probes are run.
const ConfigPath = "rcf/probes.json"

// A Config is the content of that file. A project without one has the zero value.
type Config struct {
	Format    int             `json:"formatVersion"`
	Subject   []string        `json:"subject,omitzero"`
	TimeoutMs float64         `json:"timeoutMs,omitzero"`
	Waivers   []result.Waiver `json:"waivers,omitzero"`
}

//go:embed schemas
var schemaFiles embed.FS

var configSchema = sync.OnceValue(func() jsondoc.Schema { return jsondoc.NewSchemas(schemaFiles, "schemas").Must("probes.json") })

// ParseConfig reads the file's content. An unknown key is an error, since a
// misspelt "subject" would have the reference pass in place of the project's code.
func ParseConfig(raw []byte) (Config, diag.Faults) {
	var config Config
	doc, faults := jsondoc.Parse(ConfigPath, raw)
	if faults != nil {
		return config, faults
	}
	faults = configSchema().Check(doc)
	for i := range faults {
		faults[i].Warning = false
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
	for i, arg := range config.Subject {
		// A path that was written on Windows should work for the whole team.
		if clean := blueprint.CleanPath(arg); strings.Contains(arg, `\`) && exists(p.Files, clean) {
			config.Subject[i] = strings.ReplaceAll(arg, `\`, "/")
		}
	}
	return config, faults.Err()
}

func exists(files fs.FS, name string) bool {
	_, err := fs.Lstat(files, name)
	return err == nil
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
