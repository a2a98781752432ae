package show

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/project"
)

// How a document or a criterion in a project differs from the blueprint's.
const (
	added   = "added"
	edited  = "edited"
	removed = "removed"
)

// A criterion is one acceptance criterion, with the probes that name it.
type criterion struct {
	ID          string   `json:"id"`
	Story       string   `json:"storyId"`
	Description string   `json:"description"`
	Probes      []string `json:"probes"`
	Change      string   `json:"projectChange,omitzero"`

	fields jsondoc.Object
}

// fullJSON is what --full adds to the JSON.
type fullJSON struct {
	Applied  bool              `json:"applied,omitzero"`
	Answers  blueprint.Answers `json:"answers,omitzero"`
	Criteria []criterion       `json:"criteria,omitzero"`
	Pages    map[string]string `json:"pages,omitzero"`
}

// addContent gives each document its text. With a project, that is the project's text, and its own stories on these requirements are added.
func (s *shownBlueprint) addContent(bp *blueprint.Blueprint, originals []blueprint.Checked, p *project.Project) {
	s.Criteria, s.Pages = []criterion{}, map[string]string{}
	for i, original := range originals {
		document := &s.Documents[i]
		document.Content = original.Document.Text
		if p != nil {
			switch current := p.Documents()[original.Path]; {
			case current == nil || !current.IsObject():
				document.Change = removed
			case !jsondoc.Equal(current.Text, document.Content):
				document.Content, document.Change, document.Title = current.Text, edited, titleOf(current.Text)
			}
		}
		s.addCriteria(*document, original.Document.Text)
	}
	if p != nil {
		s.addOwnStories(p)
	}
	for name, text := range bp.Files {
		if blueprint.IsPage(name) {
			s.Pages[name] = string(text)
		}
	}
}

func (s *shownBlueprint) addOwnStories(p *project.Project) {
	listed := map[string]bool{}
	for _, document := range s.Documents {
		listed[document.ID] = true
	}
	owners := p.Owners()
	for _, doc := range p.SortedDocuments() {
		if doc.Kind == blueprint.US && owners[doc.Path] == "" && listed[field(doc.Text, "reqId")] {
			story := shownDocument{blueprint.Contribution{ID: doc.ID, Kind: doc.Kind, Path: doc.Path}, titleOf(doc.Text), doc.Text, added}
			s.Documents = append(s.Documents, story)
			s.addCriteria(story, nil)
		}
	}
}

func (s *shownBlueprint) addCriteria(story shownDocument, original jsondoc.Raw) {
	if story.Kind != blueprint.US {
		return
	}
	before, now := criteriaOf(story.ID, original), criteriaOf(story.ID, story.Content)
	find := func(list []criterion, id string) int {
		return slices.IndexFunc(list, func(c criterion) bool { return c.ID == id })
	}
	for i, c := range now {
		if j := find(before, c.ID); j < 0 {
			now[i].Change = added
		} else if !jsondoc.Equal(jsondoc.Compact(c.fields), jsondoc.Compact(before[j].fields)) {
			now[i].Change = edited
		}
	}
	for _, c := range before {
		if c.Change = removed; find(now, c.ID) < 0 {
			now = append(now, c)
		}
	}
	for _, c := range now {
		c.Probes = covering(s.Probes, c.ID)
		s.Criteria = append(s.Criteria, c)
	}
}

func criteriaOf(story string, text jsondoc.Raw) (criteria []criterion) {
	object, _ := jsondoc.AsObject(text)
	items, _ := jsondoc.AsArray(object.Get("acceptanceCriteria"))
	for _, item := range items {
		fields, _ := jsondoc.AsObject(item)
		criteria = append(criteria, criterion{ID: field(item, "id"), Story: story, Description: field(item, "description"), fields: fields})
	}
	return criteria
}

func covering(all []*probes.Probe, id string) (names []string) {
	for _, probe := range all {
		if slices.Contains(probe.Anchors, id) {
			names = append(names, probe.Name)
		}
	}
	return names
}

func field(text jsondoc.Raw, key string) string {
	object, _ := jsondoc.AsObject(text)
	value, _ := jsondoc.AsString(object.Get(key))
	return value
}

func titleOf(text jsondoc.Raw) string { return cmp.Or(field(text, "title"), field(text, "name")) }

// coverage counts the criteria that the project has.
func (s *shownBlueprint) coverage() string {
	total, covered := 0, 0
	for _, c := range s.Criteria {
		if c.Change != removed {
			total, covered = total+1, covered+min(len(c.Probes), 1)
		}
	}
	return fmt.Sprintf("%d criteria: %d covered by a probe, %d not covered.", total, covered, total-covered)
}

// An outline is indented text.
type outline struct{ strings.Builder }

func (o *outline) add(depth int, text string) {
	for line := range strings.Lines(text) {
		o.WriteString(strings.Repeat("  ", depth) + strings.TrimSuffix(line, "\n") + "\n")
	}
}

// notPrinted are the keys that the outline's headings and nesting already show, and those that say nothing about what to build.
var notPrinted = strings.Fields(`$schema id reqId usId tacId adrId cnId prdId tadId title name version createdAt updatedAt
	asA iWant soThat acceptanceCriteria`)

// fields prints all keys of a document but those above, so that it also covers keys that rcf does not know.
func (o *outline) fields(depth int, object jsondoc.Object, skip ...string) {
	for _, member := range object {
		if !slices.Contains(notPrinted, member.Name) && !slices.Contains(skip, member.Name) {
			o.value(depth, member.Name+": ", member.Value)
		}
	}
}

func (o *outline) value(depth int, label string, value jsondoc.Raw) {
	if items, isList := jsondoc.AsArray(value); isList {
		if len(items) > 0 {
			o.add(depth, strings.TrimSpace(label))
		}
		for _, item := range items {
			o.value(depth+1, "- ", item)
		}
		return
	}
	object, isObject := jsondoc.AsObject(value)
	if text, isText := jsondoc.AsString(value); isText {
		o.add(depth, label+text)
	} else if !isObject {
		o.add(depth, label+string(value))
	} else if label != "- " {
		o.add(depth, strings.TrimSpace(label))
		label, depth = "", depth+1
	}
	for _, member := range object {
		o.value(depth, label+member.Name+": ", member.Value)
		if label != "" {
			label, depth = "", depth+1
		}
	}
}

func (o *outline) document(depth int, document shownDocument) {
	heading := document.ID + ": " + document.Title
	switch document.Change {
	case removed:
		heading += " (missing or unreadable in this project; this is the blueprint's text)"
	case added, edited:
		heading += " (" + document.Change + " in this project)"
	}
	if document.Claims() {
		heading += " (decides " + document.Topic + ")"
	}
	if o.Len() > 0 {
		o.WriteByte('\n')
	}
	o.add(depth, heading)
	object, _ := jsondoc.AsObject(document.Content)
	if text := document.Content; document.Kind == blueprint.US {
		o.add(depth+1, fmt.Sprintf("as a: %s\nI want: %s\nso that: %s", field(text, "asA"), field(text, "iWant"), field(text, "soThat")))
	}
	o.add(depth+1, field(document.Content, "description"))
	o.fields(depth+1, object, "description")
}

func (o *outline) story(depth int, story shownDocument, criteria []criterion) {
	o.document(depth, story)
	for _, c := range criteria {
		facts := "no probe"
		if c.Probes != nil {
			facts = "probe: " + strings.Join(c.Probes, ", ")
		}
		if c.Change != "" {
			facts += "; " + c.Change + " in this project"
		}
		o.add(depth+1, c.ID+" ["+facts+"]")
		o.add(depth+2, c.Description)
		if string(c.fields.Get("testable")) == "true" {
			o.fields(depth+2, c.fields, "description", "testable")
		} else {
			o.fields(depth+2, c.fields, "description")
		}
	}
}

// requirements puts each story under its requirement. Stories on another blueprint's requirements come last.
func (s *shownBlueprint) requirements() string {
	var o outline
	stories, criteria := map[string][]shownDocument{}, map[string][]criterion{}
	for _, document := range s.Documents {
		if parent := field(document.Content, "reqId"); document.Kind == blueprint.US {
			stories[parent] = append(stories[parent], document)
		}
	}
	for _, c := range s.Criteria {
		criteria[c.Story] = append(criteria[c.Story], c)
	}
	for _, document := range s.Documents {
		if document.Kind == blueprint.REQ {
			o.document(0, document)
			for _, story := range stories[document.ID] {
				o.story(1, story, criteria[story.ID])
			}
			delete(stories, document.ID)
		}
	}
	for _, parent := range slices.Sorted(maps.Keys(stories)) {
		o.add(0, "\n"+parent+", which is not in this blueprint")
		for _, story := range stories[parent] {
			o.story(1, story, criteria[story.ID])
		}
	}
	return o.String()
}

func (s *shownBlueprint) documentsOf(kind blueprint.Kind) string {
	var o outline
	for _, document := range s.Documents {
		if document.Kind == kind {
			o.document(0, document)
		}
	}
	return o.String()
}
