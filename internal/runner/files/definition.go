package files

import (
	"cmp"
	"embed"
	"slices"
	"sync"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/runner/alert"
	"github.com/rcf/rcf/internal/runner/config"
	"github.com/rcf/rcf/jobs"
)

//go:embed schemas
var schemaFiles embed.FS

var schema = sync.OnceValue(func() jsondoc.Schema { return jsondoc.NewSchemas(schemaFiles, "schemas").Must("job.schema.json") })

// moduleKeys are the fields of a definition that a module can export.
var moduleKeys = []string{
	"name", "description", "inputSchema", "retryPolicy", "timeoutMs", "cron", "timezone",
	"workspace", "allowOverlap", "catchUp", "atMostOnce", "spends", "alertRoute",
}

// A definition is what a job file of either kind says.
type definition struct {
	Name         string             `json:"name"`
	Description  string             `json:"description"`
	InputSchema  jsondoc.Raw        `json:"inputSchema"`
	RetryPolicy  config.RetryPolicy `json:"retryPolicy"`
	TimeoutMs    int64              `json:"timeoutMs"`
	Cron         string             `json:"cron"`
	Timezone     string             `json:"timezone"`
	Workspace    string             `json:"workspace"`
	AllowOverlap *bool              `json:"allowOverlap"`
	CatchUp      *bool              `json:"catchUp"`
	AtMostOnce   bool               `json:"atMostOnce"`
	Spends       bool               `json:"spends"`
	AlertRoute   alert.Route        `json:"alertRoute"`

	Command            []string       `json:"command"`
	PermanentExitCodes map[int]string `json:"permanentExitCodes"`
}

func isSetTo(field *bool, value bool) bool { return field != nil && *field == value }

// define fills in all of a file but its handler.
func (f *File) define(text []byte) (definition, diag.Faults) {
	var d definition
	doc, faults := jsondoc.Parse(f.Path, text)
	if faults != nil {
		return d, faults
	}
	faults = schema().Check(doc)
	for i := range faults {
		faults[i].Warning = false // a misspelled atMostOnce must not go unnoticed
	}
	if faults != nil {
		return d, faults
	}
	// Decoding accepts 1000 as a whole number, but not 1e3 or 1000.0.
	jsondoc.Doc{Text: jsondoc.Compact(doc.Value)}.Decode(&d)
	f.Description, f.AlertRoute = d.Description, d.AlertRoute
	f.AsksCatchUp, f.AsksNoOverlap = isSetTo(d.CatchUp, true), isSetTo(d.AllowOverlap, false)
	f.Job = jobs.Job{
		Name: d.Name, Retry: d.RetryPolicy.Library(), Timeout: time.Duration(d.TimeoutMs) * time.Millisecond,
		Cron: d.Cron, Zone: d.Timezone, Workspace: d.Workspace,
		AllowOverlap: isSetTo(d.AllowOverlap, true), SkipCatchUp: isSetTo(d.CatchUp, false), AtMostOnce: d.AtMostOnce, Spends: d.Spends,
	}
	if kind := d.InputSchema.Kind(); kind == '{' || kind == 'f' {
		// The text as written keeps large numbers exact.
		fields, _ := jsondoc.AsObject(doc.Text)
		f.Job.InputSchema = slices.Clone([]byte(fields.Get("inputSchema")))
	}
	check := func(field diag.Field, err error) {
		if err != nil {
			faults = append(faults, f.fault(field, err.Error(), ""))
		}
	}
	// Each is parsed alone, so that a fault names its field.
	_, cronErr := jobs.ParseCron(cmp.Or(d.Cron, "@daily"), "")
	_, zoneErr := jobs.ParseCron("@daily", d.Timezone)
	check("cron", cronErr)
	check("timezone", zoneErr)
	check("alertRoute.webhook", d.AlertRoute.Check())
	return d, faults
}
