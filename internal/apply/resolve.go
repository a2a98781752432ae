package apply

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// A Ruling picks the decision to use on a topic that several blueprints decide.
type Ruling struct {
	Topic string
	// Winner is a claimant's slug, or "project:" and the id of one of the project's ADRs.
	Winner string
	Reason string
}

func (d *Draft) rule(ruling Ruling) error {
	topic := d.after.Topic(ruling.Topic)
	if len(topic.Claims) < 2 {
		return d.uncontested(topic)
	}
	adrID, err := d.winner(topic, ruling.Winner)
	if err != nil {
		return err
	}
	var claims []project.ClaimRef
	for _, claim := range topic.Claims {
		claims = append(claims, claim.ClaimRef)
	}
	d.resolve(topic, adrID, claims, ruling.Reason)
	return nil
}

func (d *Draft) uncontested(topic project.Topic) error {
	var claimed []string
	for _, other := range d.after.Topics() {
		if other.Name != topic.Name {
			claimed = append(claimed, other.Name)
		}
	}
	return diag.Inputf("%d blueprint(s) decide the topic %q, so there is no conflict to resolve; %s",
		len(topic.Claims), topic.Name, diag.Suggest(topic.Name, claimed, "name a topic that two of them decide"))
}

func (d *Draft) winner(topic project.Topic, winner string) (string, error) {
	id, isProjects := strings.CutPrefix(winner, "project:")
	if !isProjects {
		if i := slices.Index(topic.Claimants(), winner); i >= 0 {
			return topic.Claims[i].ADRID, nil
		}
		return "", diag.Inputf("%q does not decide %s; name %s, or one of the project's ADRs as project:ADR-ID",
			winner, topic.Name, strings.Join(topic.Claimants(), " or "))
	}
	switch adr := d.after.ADR(id); {
	case adr == nil:
		return "", diag.Inputf("the project has no ADR %q to resolve %s; write %s first, or let supersede write one", id, topic.Name, blueprint.ADR.Path(id))
	case !adr.Decision().Stands():
		return "", diag.Inputf("%s is %s, so it cannot resolve %s; name an ADR that is in force", adr.ID, adr.Decision().Status, topic.Name)
	default:
		return adr.ID, nil
	}
}

// resolve makes one ADR the topic's only ruling.
func (d *Draft) resolve(topic project.Topic, adrID string, claims []project.ClaimRef, reason string) {
	resolution := project.Resolution{ID: d.nextResolutionID(), CreatedAt: blueprint.Timestamp(d.now), Kind: "globalAdrTopic", Topic: topic.Name, ResolvedBy: adrID}
	if topic.Resolution != nil && topic.Resolution.ResolvedBy == adrID {
		resolution = *topic.Resolution
	}
	resolution.Reason, resolution.Supersedes = cmp.Or(reason, resolution.Reason), slices.Clone(resolution.Supersedes)
	for _, claim := range claims {
		if !slices.Contains(resolution.Supersedes, claim) {
			resolution.Supersedes = append(resolution.Supersedes, claim)
		}
	}
	var resolutions, replaced []project.Resolution
	for _, other := range d.after.Manifest.Resolutions {
		switch {
		case other.Topic != topic.Name:
			resolutions = append(resolutions, other)
		case other.ID == resolution.ID:
			resolutions = append(resolutions, resolution)
		default:
			replaced = append(replaced, other)
		}
	}
	if !slices.ContainsFunc(resolutions, func(r project.Resolution) bool { return r.Topic == topic.Name }) {
		resolutions = append(resolutions, resolution)
	}
	d.after.Manifest.Resolutions = resolutions
	for _, old := range replaced {
		d.retire(old.ResolvedBy, adrID)
	}
}

func (d *Draft) nextResolutionID() string {
	prefix, highest := "res-"+d.now.UTC().Format("2006-01-02")+"-", 0
	for _, resolution := range d.after.Manifest.Resolutions {
		if number, isToday := strings.CutPrefix(resolution.ID, prefix); isToday {
			n, _ := strconv.Atoi(number)
			highest = max(highest, n)
		}
	}
	return fmt.Sprintf("%s%03d", prefix, highest+1)
}

// retire marks one of the project's ADRs as superseded, unless it still resolves a topic.
// A blueprint's ADR is never edited: the resolution says that it is overruled.
func (d *Draft) retire(id, successor string) {
	adr := d.after.ADR(id)
	stillRules := slices.ContainsFunc(d.after.Manifest.Resolutions, func(r project.Resolution) bool { return r.ResolvedBy == id })
	if adr == nil || !adr.IsObject() || stillRules || !adr.Decision().Stands() || d.after.Owners()[adr.Path] != "" {
		return
	}
	fields, _ := jsondoc.AsObject(adr.Text)
	fields.Set("status", "superseded")
	fields.Set("supersededBy", successor)
	fields.Set("updatedAt", blueprint.Timestamp(d.now))
	d.put(blueprint.ParseDocument(blueprint.ADR, adr.Path, jsondoc.Format(fields)))
	d.note("%s is marked as superseded by %s", id, successor)
}

// withdrawClaims takes the decisions that a blueprint no longer makes out of the resolutions.
// A resolution goes once its winner is withdrawn, or it has fewer than two sides.
func (d *Draft) withdrawClaims(slug string) {
	var resolutions []project.Resolution
	for _, resolution := range d.after.Manifest.Resolutions {
		was, is := d.before.Topic(resolution.Topic), d.after.Topic(resolution.Topic)
		lostWinner, lostSide := false, false
		resolution.Supersedes = slices.DeleteFunc(slices.Clone(resolution.Supersedes), func(ref project.ClaimRef) bool {
			isWithdrawn := ref.Slug == slug && was.Has(ref) && !is.Has(ref)
			lostSide, lostWinner = lostSide || isWithdrawn, lostWinner || isWithdrawn && ref.ADRID == resolution.ResolvedBy
			return isWithdrawn
		})
		if lostWinner || lostSide && len(resolution.Supersedes) < 2 {
			d.note("the resolution of %s is dropped with %s's decision", resolution.Topic, slug)
		} else {
			resolutions = append(resolutions, resolution)
		}
	}
	d.after.Manifest.Resolutions = resolutions
}

// RemoveResolution drops the resolutions that an ADR settles, and returns their topics. The ADR stays.
func (d *Draft) RemoveResolution(adrID string) ([]string, error) {
	if _, ok := blueprint.ADR.ParseID(adrID); !ok {
		return nil, diag.Inputf("%q is not the id of an ADR; use one such as ADR-002-auth-model", adrID)
	}
	topics := []string{}
	d.after.Manifest.Resolutions = slices.DeleteFunc(d.after.Manifest.Resolutions, func(r project.Resolution) bool {
		if r.ResolvedBy == adrID {
			topics = append(topics, r.Topic)
		}
		return r.ResolvedBy == adrID
	})
	if len(topics) == 0 && d.after.ADR(adrID) == nil {
		return nil, diag.Inputf("the project has no ADR %s, and no resolution names it; `rcf define decisions` lists them", adrID)
	}
	return topics, nil
}
