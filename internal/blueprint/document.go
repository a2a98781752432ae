package blueprint

import (
	"cmp"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
)

// A Document is one file of an rcf/ tree, reduced to what checks across files need.
type Document struct {
	Kind Kind
	// ID comes from the file's name; the content is used only if the name is not an id.
	ID string
	// Path is from the project's root.
	Path string
	// Source is the file that faults name: Path, or the blueprint's file that it will come from.
	Source string
	Text   []byte
	// Items are the acceptance criteria or test cases that the document defines.
	Items      []Mention
	References []Mention
	// BuildOrder is a build step's place in its sequence.
	BuildOrder int
	// CodePath is a code node's file or file#symbol.
	CodePath string
	// Faults are those found without looking at other files.
	Faults diag.Faults

	innerID  string
	isObject bool
}

// Timestamp formats a time as rcf-lite does.
func Timestamp(t time.Time) string { return t.UTC().Format("2006-01-02T15:04:05.000Z") }

// IsObject reports whether the file could be parsed, as the JSON object that every document is.
func (d *Document) IsObject() bool { return d.isObject }

// A Mention is an id at a place in a document.
type Mention struct {
	Kind  Kind
	ID    string
	Field diag.Field
}

// A link is a field that names other documents: key, or key within the object at parent.
type link struct {
	parent, key string
	to          Kind
}

var links = map[Kind][]link{
	REQ: {{"", "prdId", PRD}},
	US:  {{"", "reqId", REQ}, {"", "tacIds", TAC}},
	TAC: {{"", "tadId", TAD}},
	ADR: {{"", "tadId", TAD}},
	TS:  {{"", "usId", US}, {"", "acIds", AC}},
	CN:  {{"", "implementsAcIds", AC}, {"", "dependencies", CN}},
	FBS: {
		{"", "bsId", BS}, {"", "acIds", AC}, {"", "dependsOnFbsIds", FBS},
		{"contextRequirements", "tacIds", TAC}, {"contextRequirements", "adrIds", ADR},
	},
}

// IDField is the key under which a document of this kind states its own id.
func (k Kind) IDField() string {
	if k == TS || k == EVAL {
		return "id"
	}
	return string(k) + "Id"
}

// ParseDocument reads and checks the document at path.
func ParseDocument(kind Kind, path string, raw []byte) *Document {
	parsed, faults := jsondoc.Parse(path, raw)
	return newDocument(kind, path, parsed, faults)
}

func newDocument(kind Kind, path string, parsed jsondoc.Doc, faults diag.Faults) *Document {
	if faults == nil {
		faults = Schema(string(kind)).Check(parsed)
	}
	doc := &Document{Kind: kind, Path: path, Source: parsed.File, Text: parsed.Text, Faults: faults}
	// The value is read loosely, since a document with faults still defines and cites ids.
	object, isObject := parsed.Value.(map[string]any)
	doc.isObject = isObject
	doc.innerID, _ = object[kind.IDField()].(string)
	if id, ok := kind.IDOfFile(path); ok {
		doc.ID = id.String()
	}
	doc.ID = cmp.Or(doc.ID, doc.innerID)

	for _, link := range links[kind] {
		doc.References = append(doc.References, link.follow(object)...)
	}
	switch kind {
	case US:
		doc.Items = items(object, "acceptanceCriteria", AC)
	case TS:
		doc.Items = items(object, "testCases", TC)
	case FBS:
		order, _ := object["buildOrder"].(float64)
		doc.BuildOrder = int(order)
	case CN:
		doc.CodePath, _ = object["path"].(string)
	}
	return doc
}

func (l link) follow(object map[string]any) []Mention {
	if l.parent != "" {
		object, _ = object[l.parent].(map[string]any)
	}
	field := diag.Field(l.parent).Key(l.key)
	var mentions []Mention
	switch value := object[l.key].(type) {
	case string:
		mentions = append(mentions, Mention{l.to, value, field})
	case []any:
		for i, item := range value {
			if id, ok := item.(string); ok {
				mentions = append(mentions, Mention{l.to, id, field.Index(i)})
			}
		}
	}
	return mentions
}

func items(object map[string]any, key string, kind Kind) []Mention {
	list, _ := object[key].([]any)
	var mentions []Mention
	for i, item := range list {
		member, _ := item.(map[string]any)
		if id, ok := member["id"].(string); ok {
			mentions = append(mentions, Mention{kind, id, diag.Field(key).Index(i) + ".id"})
		}
	}
	return mentions
}

// EachString visits every string in the document, with its field.
func (d *Document) EachString(visit func(diag.Field, string)) {
	parsed, _ := jsondoc.Parse(d.Path, d.Text)
	jsondoc.EachString(parsed.Value, "", visit)
}

// A Decision is the content of an ADR.
type Decision struct {
	Title        string `json:"title"`
	Status       string `json:"status"`
	Context      string `json:"context"`
	Decision     string `json:"decision"`
	Consequences string `json:"consequences"`
	SupersededBy string `json:"supersededBy,omitzero"`
	CreatedAt    string `json:"createdAt"`
}

// Decision reads the document as an ADR. A missing document has an empty one.
func (d *Document) Decision() Decision {
	var decision Decision
	if d != nil {
		jsondoc.Doc{Text: d.Text}.Decode(&decision)
	}
	return decision
}

// Stands reports whether the decision has not been withdrawn.
func (d Decision) Stands() bool { return d.Status != "superseded" && d.Status != "deprecated" }

// A Criterion is one acceptance criterion of a story.
type Criterion struct {
	ID          string `json:"id"`
	Description string `json:"description"`
	Given       string `json:"given"`
	When        string `json:"when"`
	Then        string `json:"then"`
}

// Criteria lists the acceptance criteria of all of the blueprint's stories.
func (b *Blueprint) Criteria() []Criterion {
	var criteria []Criterion
	for _, entry := range b.Contributions {
		if entry.Kind == US {
			var story struct {
				Criteria []Criterion `json:"acceptanceCriteria"`
			}
			jsondoc.Doc{Text: b.Files[contributionFile(entry.Path)]}.Decode(&story)
			criteria = append(criteria, story.Criteria...)
		}
	}
	return criteria
}
