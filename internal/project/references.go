package project

import (
	"fmt"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
)

type target struct {
	kind blueprint.Kind
	id   string
}

// An index knows every id in a tree, and collects the issues that span documents.
type index struct {
	defined map[target]bool
	definer map[string]*blueprint.Document
	issues  []Issue
}

func crossCheck(docs []*blueprint.Document) []Issue {
	count := len(docs)
	for _, doc := range docs {
		count += len(doc.Items)
	}
	ids := index{defined: make(map[target]bool, count), definer: make(map[string]*blueprint.Document, count)}
	for _, doc := range docs {
		ids.define(doc, blueprint.Mention{Kind: doc.Kind, ID: doc.ID})
		for _, item := range doc.Items {
			ids.define(doc, item)
			ids.checkNumber(doc, item)
		}
	}
	for _, doc := range docs {
		for _, reference := range doc.References {
			ids.resolve(doc, reference)
		}
	}
	ids.checkBuildOrder(docs)
	return ids.issues
}

func (x *index) report(kind IssueKind, doc *blueprint.Document, at blueprint.Mention, rule, message, fix string) *Issue {
	x.issues = append(x.issues, Issue{Kind: kind, ID: doc.ID, Path: doc.Path, Cites: at.ID, Fault: diag.Fault{
		File: doc.Source, Field: at.Field, Rule: rule, Message: message, Fix: fix,
	}})
	return &x.issues[len(x.issues)-1]
}

func (x *index) define(doc *blueprint.Document, item blueprint.Mention) {
	if item.ID == "" {
		return
	}
	x.defined[target{item.Kind, item.ID}] = true
	key := blueprint.IDKey(item.ID)
	first, taken := x.definer[key]
	if !taken {
		x.definer[key] = doc
		return
	}
	message := fmt.Sprintf("%s is also defined in %s (ids ignore case and leading zeros)", item.ID, first.Source)
	x.report(DuplicateID, doc, item, "globallyUniqueIds", message, "give one of the two another id").Rival = first.Path
}

// checkNumber checks that AC-101-1 is in US-101. A blueprint's prefixed documents are exempt.
func (x *index) checkNumber(doc *blueprint.Document, item blueprint.Mention) {
	parent, ok := doc.Kind.ParseID(doc.ID)
	parts := strings.Split(item.ID, "-")
	if !ok || parent.Namespace != "" || len(parts) < 3 || strings.Trim(parts[1], "0123456789") != "" {
		return
	}
	if blueprint.IDKey(parts[1]) != blueprint.IDKey(parent.Number) {
		x.report(BrokenReference, doc, item, "idPrefixMatchesParent",
			fmt.Sprintf("%s does not have the number of %s", item.ID, doc.ID), fmt.Sprintf("start it with %s-%s-", parts[0], parent.Number))
	}
}

func (x *index) resolve(doc *blueprint.Document, reference blueprint.Mention) {
	if x.defined[target{reference.Kind, reference.ID}] {
		return
	}
	x.report(BrokenReference, doc, reference, "resolveTo:"+string(reference.Kind),
		fmt.Sprintf("cites %q, but the project has no such %s", reference.ID, strings.ToUpper(string(reference.Kind))), "add it, or correct the reference")
}

func (x *index) checkBuildOrder(docs []*blueprint.Document) {
	type place struct {
		sequence string
		order    int
	}
	taken := map[place]string{}
	for _, doc := range docs {
		if doc.BuildOrder == 0 || len(doc.References) == 0 || doc.References[0].Kind != blueprint.BS {
			continue
		}
		at := place{doc.References[0].ID, doc.BuildOrder}
		if first, ok := taken[at]; ok {
			x.report(BrokenReference, doc, blueprint.Mention{Field: "buildOrder"}, "uniqueBuildOrderPerBs",
				fmt.Sprintf("%s already has place %d in %s", first, at.order, at.sequence), "give each step its own place")
			continue
		}
		taken[at] = doc.ID
	}
}

// A Citation is a place where a document names an id.
type Citation struct {
	Document string     `json:"document"`
	Path     string     `json:"path"`
	Field    diag.Field `json:"field"`
	ID       string     `json:"id"`
}

// Citations finds each string, in any field of any document, that is one of ids.
// A document does not cite what it defines itself.
func (p *Project) Citations(ids map[string]bool) []Citation {
	if len(ids) == 0 {
		return nil
	}
	var citations []Citation
	for _, doc := range p.SortedDocuments() {
		own := map[string]bool{doc.ID: true}
		for _, item := range doc.Items {
			own[item.ID] = true
		}
		doc.EachString(func(field diag.Field, value string) {
			if ids[value] && !own[value] {
				citations = append(citations, Citation{doc.ID, doc.Path, field, value})
			}
		})
	}
	return citations
}
