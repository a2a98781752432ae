package apply

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/iancoleman/strcase"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// projectADR is the document that Supersede writes, in the order of its keys.
type projectADR struct {
	ID           string   `json:"adrId"`
	PRD          string   `json:"prdId"`
	TAD          string   `json:"tadId"`
	Version      string   `json:"version"`
	Status       string   `json:"status"`
	Title        string   `json:"title"`
	Context      string   `json:"context"`
	Decision     string   `json:"decision"`
	Consequences string   `json:"consequences"`
	Related      []string `json:"relatedAdrs"`
	CreatedAt    string   `json:"createdAt"`
	UpdatedAt    string   `json:"updatedAt"`
}

// Supersede writes an ADR of the project's own that overrules every blueprint's on a topic, and returns it.
// Incoming, if not nil, is a blueprint that has not been added yet, under namespace if that is set.
func (d *Draft) Supersede(name string, incoming *blueprint.Blueprint, namespace, reason string) (*blueprint.Document, error) {
	topic := d.after.Topic(name)
	if incoming != nil {
		if applied := d.after.Find(incoming.Slug); applied != nil {
			namespace = applied.Stamp()
		}
		documents, faults := incoming.Documents(cmp.Or(namespace, incoming.Slug))
		if err := faults.Err(); err != nil {
			return nil, err
		}
		for _, entry := range documents {
			if ref := (project.ClaimRef{Slug: incoming.Slug, ADRID: entry.ID}); entry.Claims() && entry.Topic == name && !topic.Has(ref) {
				topic.Claims = append(topic.Claims, project.Claim{ClaimRef: ref})
			}
		}
	}
	if len(topic.Claims) < 2 {
		return nil, d.uncontested(topic)
	}

	now := blueprint.Timestamp(d.now)
	adr := projectADR{
		ID: d.nextADRID(name), PRD: d.after.Manifest.PRD.ID, TAD: d.after.Manifest.TAD.ID, Version: "1.0.0", Status: "accepted",
		Title:        "The project's decision on " + name,
		Decision:     cmp.Or(reason, "TODO: say what this project decides about "+name+"."),
		Consequences: "On this topic, this ADR replaces the blueprints' own. Their other documents still apply.",
		CreatedAt:    now, UpdatedAt: now,
	}
	var claims []project.ClaimRef
	var parties []string
	for _, claim := range topic.Claims {
		claims, adr.Related = append(claims, claim.ClaimRef), append(adr.Related, claim.ADRID)
		parties = append(parties, fmt.Sprintf("%s (%s)", claim.Slug, claim.ADRID))
	}
	adr.Context = fmt.Sprintf("%s each decide %s, and a project can follow only one decision.", strings.Join(parties, " and "), name)
	doc := blueprint.ParseDocument(blueprint.ADR, blueprint.ADR.Path(adr.ID), jsondoc.Format(adr))
	d.put(doc)
	d.resolve(topic, adr.ID, claims, reason)
	return doc, nil
}

// nextADRID numbers an ADR after the highest in the tree, and names it for its topic.
func (d *Draft) nextADRID(topic string) string {
	highest := 0
	for _, doc := range d.after.Documents() {
		if id, ok := blueprint.ADR.ParseID(doc.ID); ok {
			number, _ := strconv.Atoi(id.Number)
			highest = max(highest, number)
		}
	}
	words := strings.FieldsFunc(strcase.ToKebab(topic), func(r rune) bool { return (r < 'a' || r > 'z') && (r < '0' || r > '9') })
	const mostWords = 8
	return strings.Join(slices.Concat([]string{fmt.Sprintf("ADR-%03d", highest+1)}, words[:min(len(words), mostWords)]), "-")
}
