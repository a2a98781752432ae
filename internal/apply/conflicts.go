package apply

import (
	"slices"

	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// settleClaims records the rulings, then refuses any new conflict over a topic or a document's id.
func (d *Draft) settleClaims(arrivals []*arrival, rulings []Ruling) error {
	for _, in := range arrivals {
		d.withdrawClaims(in.Slug)
	}
	for _, ruling := range rulings {
		if err := d.rule(ruling); err != nil {
			return err
		}
	}
	if conflicts := slices.Concat(d.topicConflicts(arrivals), d.documentConflicts(arrivals)); conflicts != nil {
		return &ConflictError{conflicts}
	}
	return nil
}

func (d *Draft) topicConflicts(arrivals []*arrival) []Conflict {
	var conflicts []Conflict
	for _, topic := range d.after.Topics() {
		for i, later := range topic.Claims {
			for _, earlier := range topic.Claims[:i] {
				if earlier.Slug == later.Slug || topic.Settles(earlier, later) {
					continue
				}
				old := d.before.Topic(topic.Name).Claims
				existing, incoming := earlier, later
				if slices.Contains(old, incoming) {
					existing, incoming = later, earlier
				}
				if !slices.Contains(old, incoming) {
					conflicts = append(conflicts, Conflict{
						Topic:    topic.Name,
						Incoming: d.party(arrivals, incoming.Slug, incoming.ADRID, incoming.Path),
						Existing: d.party(arrivals, existing.Slug, existing.ADRID, existing.Path),
					})
				}
			}
		}
	}
	return conflicts
}

func (d *Draft) documentConflicts(arrivals []*arrival) []Conflict {
	type holder struct {
		slug string
		blueprint.Contribution
	}
	isArriving := func(applied *project.Applied) bool {
		return slices.ContainsFunc(arrivals, func(in *arrival) bool { return in.Slug == applied.Slug })
	}
	holders := map[string]holder{}
	for _, applied := range slices.DeleteFunc(slices.Clone(d.after.Applied), isArriving) {
		for _, entry := range applied.Contributions {
			holders[blueprint.IDKey(entry.ID)] = holder{applied.Slug, entry}
		}
	}
	if len(holders) == 0 && len(arrivals) == 1 {
		return nil
	}
	var conflicts []Conflict
	for _, in := range arrivals {
		for _, entry := range in.documents {
			key := blueprint.IDKey(entry.ID)
			if first, taken := holders[key]; taken {
				conflicts = append(conflicts, Conflict{
					ID:       entry.ID,
					Incoming: d.party(arrivals, in.Slug, entry.ID, entry.Path),
					Existing: d.party(arrivals, first.slug, first.ID, first.Path),
				})
			}
			holders[key] = holder{in.Slug, entry.Contribution}
		}
	}
	return conflicts
}

// idConflict is a criterion that two blueprints define, which shows only once their documents are in the tree.
func (d *Draft) idConflict(issue project.Issue, owners map[string]string) Conflict {
	incoming, existing := issue.Path, issue.Rival
	if !d.brought[incoming] {
		incoming, existing = existing, incoming
	}
	return Conflict{
		ID:       issue.Cites,
		Incoming: d.party(nil, owners[incoming], issue.Cites, incoming),
		Existing: d.party(nil, owners[existing], issue.Cites, existing),
	}
}

func (d *Draft) party(arrivals []*arrival, slug, id, path string) Party {
	doc := d.after.Documents()[path]
	if i := slices.IndexFunc(arrivals, func(in *arrival) bool { return in.Slug == slug }); i >= 0 {
		doc = arrivals[i].document(path)
	}
	decision := doc.Decision()
	return Party{slug, id, path, decision.Title, decision.Decision, d.after.Find(slug).Origin().String(), d.before.Find(slug) != nil}
}

func (in *arrival) document(path string) *blueprint.Document {
	if in.byPath == nil {
		in.byPath = make(map[string]*blueprint.Document, len(in.documents))
		for _, contribution := range in.documents {
			in.byPath[contribution.Path] = contribution.Document
		}
	}
	return in.byPath[path]
}
