package project

import (
	"maps"
	"slices"
)

// A ClaimRef names one blueprint's decision.
type ClaimRef struct {
	Slug  string `json:"slug"`
	ADRID string `json:"adrId"`
}

// A Claim is an applied blueprint's global decision on a topic.
type Claim struct {
	ClaimRef
	Path string
}

// A Topic is a question that the project must answer once, with each blueprint's answer.
type Topic struct {
	Name   string
	Claims []Claim
	// Resolution is the latest one on the topic, or nil.
	Resolution *Resolution

	resolutions []Resolution
}

// Topics lists every topic that is claimed or resolved, by name.
func (p *Project) Topics() []Topic {
	topics := map[string]Topic{}
	for _, applied := range p.Applied {
		for _, entry := range applied.Contributions {
			if entry.Scope == "global" {
				topic := topics[entry.Topic]
				topic.Claims = append(topic.Claims, Claim{ClaimRef{applied.Slug, entry.ID}, entry.Path})
				topics[entry.Topic] = topic
			}
		}
	}
	for _, resolution := range p.Manifest.Resolutions {
		topic := topics[resolution.Topic]
		topic.Resolution, topic.resolutions = &resolution, append(topic.resolutions, resolution)
		topics[resolution.Topic] = topic
	}
	var sorted []Topic
	for _, name := range slices.Sorted(maps.Keys(topics)) {
		topic := topics[name]
		topic.Name = name
		sorted = append(sorted, topic)
	}
	return sorted
}

// Topic returns one topic, which is empty if nothing claims or resolves it.
func (p *Project) Topic(name string) Topic {
	for _, topic := range p.Topics() {
		if topic.Name == name {
			return topic
		}
	}
	return Topic{Name: name}
}

// Has reports whether a decision is among the claims.
func (t Topic) Has(ref ClaimRef) bool {
	return slices.ContainsFunc(t.Claims, func(c Claim) bool { return c.ClaimRef == ref })
}

// Settles reports whether one resolution lists both claims.
func (t Topic) Settles(a, b Claim) bool {
	return slices.ContainsFunc(t.resolutions, func(r Resolution) bool {
		return slices.Contains(r.Supersedes, a.ClaimRef) && slices.Contains(r.Supersedes, b.ClaimRef)
	})
}

// Contested reports whether two claims conflict and have no resolution.
func (t Topic) Contested() bool {
	for i, claim := range t.Claims {
		if slices.ContainsFunc(t.Claims[:i], func(other Claim) bool { return other.Slug != claim.Slug && !t.Settles(claim, other) }) {
			return true
		}
	}
	return false
}

// Claimants lists the blueprints that claim the topic.
func (t Topic) Claimants() []string {
	var slugs []string
	for _, claim := range t.Claims {
		slugs = append(slugs, claim.Slug)
	}
	return slugs
}

// Overruling returns the id of the ADR that replaces this one, or "".
func (t Topic) Overruling(adrID string) string {
	for _, resolution := range t.resolutions {
		listed := slices.ContainsFunc(resolution.Supersedes, func(c ClaimRef) bool { return c.ADRID == adrID })
		// rcf-lite may have left several resolutions on a topic: the last one wins.
		if (listed || resolution.ResolvedBy == adrID) && t.Resolution.ResolvedBy != adrID {
			return t.Resolution.ResolvedBy
		}
	}
	return ""
}
