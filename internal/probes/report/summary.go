package report

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/result"
)

// A Status is what is known of a probe or a criterion.
type Status string

// The first three are verdicts.
const (
	Pass Status = "pass"
	Warn Status = "warn"
	Fail Status = "fail"
	// Stale is a verdict on something other than the blueprint as it is now.
	Stale Status = "stale"
	// NotRun is a probe with no report.
	NotRun Status = "notRun"
	// Unjudged is a probe that made no check, or a criterion of which something was not checked.
	Unjudged Status = "unjudged"
	// SignedOff is a criterion that no probe could check, and that a person has.
	SignedOff Status = "signedOff"
	// Uncovered is a criterion that no probe names.
	Uncovered Status = "uncovered"
)

// worstFirst ranks the statuses: a criterion has the worst that any of its probes gives it.
var worstFirst = []Status{Fail, Warn, Stale, NotRun, Unjudged, Pass, SignedOff, Uncovered}

// Label is the status in words.
func (s Status) Label() string {
	return cmp.Or(map[Status]string{NotRun: "not run", Uncovered: "no probe", SignedOff: "signed off"}[s], string(s))
}

// A Summary is all that a report shows.
type Summary struct {
	Project    string      `json:"project"`
	Blueprints []Blueprint `json:"blueprints"`
	// Git is the state of the repository now.
	Git result.Git `json:"git,omitzero"`
	// SignOffs and, for saved reports, WaiversHold must be set before blueprints are added.
	SignOffs    []probes.SignOff          `json:"-"`
	WaiversHold func(*result.Report) bool `json:"-"`
	Errors      []ProjectError            `json:"-"`
	// OfRun is set if the reports are those of one run, which may have chosen only some probes.
	OfRun bool `json:"-"`
}

// A Blueprint is one applied blueprint, with the state of its probes and criteria.
type Blueprint struct {
	// Project is set in a summary of several.
	Project  string      `json:"project,omitzero"`
	Slug     string      `json:"slug"`
	Version  string      `json:"version"`
	Probes   []Probe     `json:"probes"`
	Criteria []Criterion `json:"criteria"`
	// Unrunnable are rcf-lite's probe modules. They count for nothing.
	Unrunnable []probes.NotRun `json:"unrunnable,omitempty"`
	// BrokenStories may hold criteria that are not listed.
	BrokenStories []string `json:"brokenStories,omitempty"`
}

// A Probe is a script and its latest report.
type Probe struct {
	ID          string   `json:"id"`
	Name        string   `json:"name"`
	Description string   `json:"description,omitzero"`
	Status      Status   `json:"status"`
	Anchors     []string `json:"anchors"`
	// Reason says why the status is Stale.
	Reason string `json:"reason,omitzero"`
	// Verdict, RunAt, Judged and Git are the report's, even if it is stale.
	Verdict result.Verdict `json:"verdict,omitzero"`
	RunAt   time.Time      `json:"runAt,omitzero"`
	Judged  result.Subject `json:"subject,omitzero"`
	Git     result.Git     `json:"git,omitzero"`
	// File is where the report is saved, from the project's root.
	File   string         `json:"file,omitzero"`
	Report *result.Report `json:"-"`
	// Rerun is the command that runs it.
	Rerun string `json:"-"`

	// folder is its project's, in a summary of several.
	folder string
	// onlyReference is set if it judged the reference, in a project that does not run on that.
	onlyReference bool
}

// A Criterion is an acceptance criterion, with the names of the probes that check it.
type Criterion struct {
	probes.Criterion
	Status  Status          `json:"status"`
	Probes  []string        `json:"probes"`
	SignOff *probes.SignOff `json:"signOff,omitzero"`
	// Lapsed is set if the criterion's text has changed since the sign-off.
	Lapsed bool `json:"lapsed,omitzero"`
}

// Notes say what the project has done to the criterion.
func (c Criterion) Notes() (notes []string) {
	if c.Added {
		notes = append(notes, "added by the project")
	}
	if c.Original != "" && len(c.Probes) > 0 {
		notes = append(notes, "the project has reworded it, and the probes check the blueprint's text: "+c.Original)
	}
	switch signed := c.SignOff; {
	case c.Lapsed:
		notes = append(notes, fmt.Sprintf("the sign-off by %s on %s has lapsed, because the text has changed", signed.By, signed.On))
	case c.Status == SignedOff:
		notes = append(notes, fmt.Sprintf("signed off by %s on %s: %s", signed.By, signed.On, signed.Reason))
	}
	return notes
}

// Add adds a blueprint with its reports. rerun returns the command that runs a probe.
func (s *Summary) Add(suite *probes.Suite, reports []*result.Report, rerun func(Probe) string) {
	b := Blueprint{Slug: suite.Slug, Version: suite.Version, Probes: []Probe{}, Criteria: []Criterion{}, Unrunnable: suite.NotRun, BrokenStories: suite.BrokenStories}
	for _, script := range suite.Probes {
		probe := b.newProbe(script.Name)
		probe.Description, probe.Anchors = script.Description, append(probe.Anchors, script.Anchors...)
		b.Probes = append(b.Probes, probe)
	}
	// Oldest first, so that a copy which someone left beside a report does not replace it.
	for _, report := range slices.SortedStableFunc(slices.Values(reports), func(x, y *result.Report) int { return x.RunAt.Compare(y.RunAt) }) {
		b.attach(report, suite, s.WaiversHold != nil && !s.WaiversHold(report))
	}
	for i, probe := range b.Probes {
		b.Probes[i].Rerun = rerun(probe)
		b.Probes[i].onlyReference = probe.Judged.Kind == result.ReferenceSubject && !suite.ReferenceFits
	}
	for _, criterion := range suite.Criteria {
		b.Criteria = append(b.Criteria, b.judgeCriterion(criterion, s.SignOffs))
	}
	s.Blueprints = append(s.Blueprints, b)
}

func (b *Blueprint) newProbe(name string) Probe {
	return Probe{ID: b.Slug + "/" + name, Name: name, Status: NotRun, Anchors: []string{}}
}

func (b *Blueprint) attach(report *result.Report, suite *probes.Suite, lostWaiver bool) {
	at := slices.IndexFunc(b.Probes, func(p Probe) bool { return p.Name == report.Probe })
	orphan := at < 0
	if orphan {
		at, b.Probes = len(b.Probes), append(b.Probes, b.newProbe(report.Probe))
	}
	probe := &b.Probes[at]
	probe.Report, probe.File, probe.Status = report, result.Path(b.Slug, report.Probe), Stale
	probe.Verdict, probe.RunAt, probe.Judged, probe.Git = report.Verdict, report.RunAt, report.Subject, report.Git
	switch version := report.Extra.BlueprintVersion; {
	case report.Extra.Format == 0:
		probe.Reason = "rcf-lite wrote it, about its own fixture"
	case version != b.Version:
		probe.Reason = "it is from version " + version + ", and " + b.Version + " is applied"
	case orphan:
		probe.Reason = "the blueprint no longer has this probe"
	case report.Extra.BlueprintDigest != suite.Digest:
		probe.Reason = "the blueprint has changed since, under the same version"
	case report.Extra.AnswersDigest != "" && report.Extra.AnswersDigest != suite.AnswersDigest():
		probe.Reason = "the blueprint's answers have changed since"
	case lostWaiver:
		probe.Reason = "its waiver has expired or been deleted since"
	default:
		probe.Status = Status(report.Verdict)
	}
}

func (b *Blueprint) judgeCriterion(stated probes.Criterion, signOffs []probes.SignOff) Criterion {
	criterion := Criterion{Criterion: stated, Status: Uncovered, Probes: []string{}}
	// A sign-off stands in for a probe only if the probe ran well and could not see the criterion.
	probesRan := true
	for _, probe := range b.Probes {
		if slices.Contains(probe.Anchors, stated.ID) {
			criterion.Probes = append(criterion.Probes, probe.Name)
			criterion.Status = worse(criterion.Status, probe.statusOf(stated.ID))
			probesRan = probesRan && probe.Status != NotRun && probe.Status != Fail && !probe.onlyReference
		}
	}
	if at := slices.IndexFunc(signOffs, func(s probes.SignOff) bool { return s.ID == b.Slug+"/"+stated.ID }); at >= 0 {
		criterion.SignOff, criterion.Lapsed = &signOffs[at], signOffs[at].Text != stated.Text()
		if !criterion.Lapsed && probesRan && (criterion.Status == Uncovered || criterion.Status == Unjudged) {
			criterion.Status = SignedOff
		}
	}
	return criterion
}

// statusOf is what the probe says of one of its criteria. A probe that was cut short proves no pass.
func (p Probe) statusOf(anchor string) Status {
	switch p.Status {
	case NotRun:
		return Unjudged
	case Stale:
		return Stale
	}
	status := Uncovered
	for _, finding := range p.Findings() {
		switch {
		case finding.Cause == result.Changed && finding.Verdict == result.Warn:
			status = worse(status, Warn)
		case finding.Cause == result.SetUp || finding.Cause == result.BadScript || finding.Cause == result.Changed:
			status = worse(status, Unjudged)
		case finding.Anchor == anchor:
			status = worse(status, Status(finding.Verdict))
		}
	}
	if status == Uncovered || status == Pass && p.onlyReference {
		return Unjudged
	}
	return status
}

func worse(a, b Status) Status {
	return worstFirst[min(slices.Index(worstFirst, a), slices.Index(worstFirst, b))]
}

// BrokenStoryNote follows the name of each of a blueprint's BrokenStories.
const BrokenStoryNote = "is not valid JSON, so the criteria that the project added to it are not listed; run rcf define validate"

// Covered counts the criteria that have a probe.
func (b Blueprint) Covered() int { return len(criteria(b, true)) }

// Probes lists the probes of all blueprints that the summary is about.
func (s Summary) Probes() []Probe {
	var all []Probe
	for _, b := range s.Blueprints {
		all = append(all, s.probesOf(b)...)
	}
	return all
}

// probesOf leaves out the probes that a run did not choose.
func (s Summary) probesOf(b Blueprint) []Probe {
	return slices.DeleteFunc(slices.Clone(b.Probes), func(p Probe) bool { return s.OfRun && p.Status == NotRun })
}

// JudgedSomething reports whether a current report has a verdict on a rule. If some probes need a subject, it must be one of theirs.
func (s Summary) JudgedSomething() bool {
	needsSubject := func(p Probe) bool { return p.Report.Engine.Kind == result.WithSubject }
	current := s.current()
	anyNeeds := slices.ContainsFunc(current, needsSubject)
	return slices.ContainsFunc(current, func(p Probe) bool { return p.Status != Unjudged && needsSubject(p) == anyNeeds })
}

// OK reports whether each probe has a current report that does not fail, and something was judged.
// A pass by the reference alone counts only for the run that asked for it.
func (s Summary) OK() bool {
	if !s.OfRun && slices.ContainsFunc(s.Probes(), func(p Probe) bool { return p.onlyReference }) {
		return false
	}
	tally := s.ProbeTally()
	return tally[Fail]+tally[Stale]+tally[NotRun] == 0 && s.Errors == nil && s.JudgedSomething()
}
