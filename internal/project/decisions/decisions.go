// Package decisions reads a project's ADRs as one log.
//
//	fmt.Print(decisions.Read(p).Markdown())
package decisions

import (
	"cmp"
	"slices"
	"time"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// A Log is a project's decisions, oldest first.
type Log struct {
	Project string  `json:"projectName"`
	Entries []Entry `json:"decisions"`
	// Unreadable warns of the files that are left out.
	Unreadable diag.Faults `json:"warnings"`
}

// An Entry is one ADR. One that a resolution overrules counts as superseded, whatever its file says.
type Entry struct {
	ID   string `json:"id"`
	Path string `json:"path"`
	// Area is the category of the ADR's blueprint, or else its slug, or "project".
	Area string `json:"area"`
	// Source is a blueprint and its version, or "project".
	Source string   `json:"source"`
	Topics []string `json:"topics"`
	blueprint.Decision

	created time.Time
}

const projectsOwn = "project"

// Read collects the log.
func Read(p *project.Project) Log {
	log := Log{Project: p.Manifest.ProjectName}
	owners, topics := p.Owners(), p.Topics()
	for _, doc := range p.SortedDocuments() {
		if doc.Kind != blueprint.ADR {
			continue
		}
		if !doc.IsObject() {
			log.Unreadable = append(log.Unreadable, diag.Fault{File: doc.Path, Message: "cannot be read, so it is left out", Fix: "run rcf define validate to see why", Warning: true})
			continue
		}
		entry := Entry{ID: doc.ID, Path: doc.Path, Area: projectsOwn, Source: projectsOwn, Decision: doc.Decision()}
		entry.created, _ = time.Parse(time.RFC3339, entry.CreatedAt) // an undated one comes first
		if owner := p.Find(owners[doc.Path]); owner != nil {
			entry.Area, entry.Source = cmp.Or(owner.Definition.Category, owner.Slug), owner.Slug+" "+owner.Version
		}
		for _, topic := range topics {
			entry.weigh(topic)
		}
		log.Entries = append(log.Entries, entry)
	}
	slices.SortStableFunc(log.Entries, func(a, b Entry) int { return a.created.Compare(b.created) })
	return log
}

func (e *Entry) weigh(topic project.Topic) {
	claims := slices.ContainsFunc(topic.Claims, func(c project.Claim) bool { return c.Path == e.Path })
	if claims || topic.Resolution != nil && topic.Resolution.ResolvedBy == e.ID {
		e.Topics = append(e.Topics, topic.Name)
	}
	if winner := topic.Overruling(e.ID); winner != "" {
		e.Status, e.SupersededBy = "superseded", winner
	}
}
