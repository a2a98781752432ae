package probes

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/probes/engine"
	"github.com/rcf/rcf/internal/project"
)

// Folder holds a blueprint's probes.
const Folder = blueprint.ProbesFolder

// A Suite is the probes of one blueprint.
type Suite struct {
	Slug, Version string
	// Digest is that of the files that the probes come from.
	Digest   string
	Probes   []*Probe
	NotRun   []NotRun
	Criteria []Criterion
	// BrokenStories are the project's stories that are not valid JSON, so that any criteria it added are not known.
	BrokenStories []string
	// Applied is set if the project has the blueprint. Only then are reports saved.
	Applied bool
	// Lent is set if the probes are the shelf's, because rcf-lite applied the blueprint.
	Lent bool
	// ReferenceFits is set if the reference is the right subject for a project that has set up none.
	ReferenceFits bool

	// lacksDigest is set if the sidecar does not say what the copy should be.
	lacksDigest bool

	elicits []blueprint.Elicit
	files   blueprint.Files
	faults  diag.Faults
	// answers and limits hold those of this blueprint and of each applied one, by slug.
	answers, limits engine.Object
}

// A Probe is one script.
type Probe struct {
	Suite       *Suite   `json:"-"`
	Name        string   `json:"name"`
	Description string   `json:"description"`
	Anchors     []string `json:"anchors"`
	UsesSubject bool     `json:"usesSubject"`
	File        string   `json:"file"`

	script *engine.Script
	// changes are the files that it depends on and that are not as they were applied.
	changes []project.Drift
}

// ID is the probe as users name it: SLUG/PROBE.
func (p *Probe) ID() string { return p.Suite.Slug + "/" + p.Name }

// NotRun is a probe that rcf cannot run.
type NotRun struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Read finds the probes of a blueprint, which will see its default answers.
// A probe with a mistake is among them, and fails when it is run.
func Read(bp *blueprint.Blueprint) *Suite {
	s := &Suite{Slug: bp.Slug, Version: bp.Version, Digest: bp.Files.Digest(), elicits: bp.Elicits, files: bp.Files}
	s.ReferenceFits, s.limits = true, engine.Object{}
	s.answers = engine.Object{bp.Slug: engine.AsValue((&project.Applied{Definition: &bp.Definition}).Answers())}
	var ids []string
	for _, criterion := range bp.Criteria() {
		ids, s.Criteria = append(ids, criterion.ID), append(s.Criteria, Criterion{
			ID: criterion.ID, Description: criterion.Description, Given: criterion.Given, When: criterion.When, Then: criterion.Then,
		})
	}

	shared := s.readDefinitions(bp)
	for _, name := range namesWith(bp, ".txtar") {
		file := Folder + "/" + name + ".txtar"
		probe := &Probe{Suite: s, Name: name, File: bp.Name + "/" + file}
		probe.script = language().Parse(probe.File, bp.Files[file], ids, shared)
		if !blueprint.IsKebab(name) {
			probe.script.Faults = append(probe.script.Faults, diag.Fault{File: probe.File, Rule: engine.FaultRule, Message: "has a name that is not in kebab-case", Fix: "rename it"})
		}
		if s.faults != nil {
			// Whatever else is wrong may follow from the definitions.
			probe.script.Faults = diag.Faults{{File: probe.File, Rule: engine.FaultRule, Message: "cannot use " + s.faults[0].String()}}
		}
		probe.Description, probe.Anchors, probe.UsesSubject = probe.script.Description, probe.script.Anchors, probe.script.UsesSubject()
		s.Probes = append(s.Probes, probe)
	}
	for _, name := range namesWith(bp, ".mjs") {
		// The other modules there are helpers, and wrappers that run a probe.
		if bytes.Contains(bp.Files[Folder+"/"+name+".mjs"], []byte("export default")) {
			s.NotRun = append(s.NotRun, NotRun{name + ".mjs", "rcf-lite's probe modules work only inside its own checkout"})
		}
	}
	return s
}

func (s *Suite) readDefinitions(bp *blueprint.Blueprint) engine.Definitions {
	shared := language().Definitions()
	for _, name := range namesWith(bp, ".jq") {
		file := Folder + "/" + name + ".jq"
		var err error
		if shared, err = shared.Add(string(jsondoc.Text(bp.Files[file]))); err != nil {
			s.faults = append(s.faults, diag.Fault{File: bp.Name + "/" + file, Rule: engine.FaultRule, Message: err.Error(), Fix: "correct the definitions"})
		}
	}
	return shared
}

// namesWith lists the files in the probes' folder that have an extension, without it.
func namesWith(bp *blueprint.Blueprint, extension string) []string {
	var names []string
	for file := range maps.Keys(bp.Files) {
		if name, matches := strings.CutSuffix(path.Base(file), extension); matches && path.Dir(file) == Folder {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// Lint finds the mistakes in a blueprint's probes without running them.
func Lint(bp *blueprint.Blueprint) diag.Faults {
	suite := Read(bp)
	if suite.faults != nil {
		return suite.faults
	}
	var faults diag.Faults
	for _, probe := range suite.Probes {
		faults = append(faults, probe.script.Faults...)
	}
	return faults
}

// Open finds the probes of an applied blueprint.
func Open(p *project.Project, applied *project.Applied) (*Suite, error) {
	bp, err := applied.Load()
	if err != nil {
		return nil, err
	}
	suite := Read(bp)
	suite.Lent = applied.Basis == project.ShelfNamesake
	changes := applied.ProbeChanges()
	if applied.MayBorrowProbes() && suite.Probes == nil {
		folder, _ := p.Shelf.Folder(applied.Slug)
		namesake, err := blueprint.Load(applied.Slug, folder)
		if err != nil {
			return nil, err
		}
		own := suite
		suite = Read(namesake)
		suite.Lent, suite.NotRun, changes = true, own.NotRun, nil
	}
	suite.Slug, suite.Version, suite.Applied = applied.Slug, applied.Version, true
	suite.lacksDigest = applied.Sidecar.Digest == ""
	suite.UseProject(p)
	suite.useStories(p, applied)
	suite.noteChanges(changes)
	return suite, nil
}

// UseProject lets the probes see a project's answers and limits.
func (s *Suite) UseProject(p *project.Project) {
	runsOn, hasOwn := useOfReference(p)
	s.ReferenceFits = !hasOwn && (runsOn || !s.Applied)
	for _, applied := range p.Applied {
		limits := engine.Object{}
		for name, limit := range p.Limits(applied.Slug) {
			limits[name] = int(limit.Value)
		}
		s.limits[applied.Slug] = limits
		answers, known := s.answers[applied.Slug].(engine.Object)
		if !known {
			answers = engine.Object{}
		}
		maps.Copy(answers, engine.AsValue(applied.Answers()).(engine.Object))
		maps.Copy(answers, engine.AsValue(applied.Sidecar.Answers).(engine.Object))
		s.answers[applied.Slug] = answers
	}
}

// Answer sets one of the blueprint's own parameters, and reports whether it has one by that name.
func (s *Suite) Answer(name, text string) (known bool, err error) {
	for _, elicit := range s.elicits {
		if elicit.Matches(name) {
			answer, problem := elicit.Read(text)
			if problem != nil {
				return true, diag.InputError("--answer " + name + ": " + problem.Message + "; " + problem.Fix)
			}
			s.answers[s.Slug].(engine.Object)[elicit.ID] = engine.AsValue(answer)
			return true, nil
		}
	}
	return false, nil
}

// AnswersDigest identifies the answers that the blueprint's probes judge by.
func (s *Suite) AnswersDigest() string {
	sum := sha256.Sum256([]byte(jsondoc.Canonical(engine.Encode(s.answers[s.Slug]))))
	return hex.EncodeToString(sum[:8])
}

// Find returns the probe with this name, or nil.
func (s *Suite) Find(name string) *Probe {
	for _, probe := range s.Probes {
		if probe.Name == name {
			return probe
		}
	}
	return nil
}

func (s *Suite) describe(anchor string) string {
	for _, criterion := range s.Criteria {
		if criterion.ID == anchor {
			return cmp.Or(criterion.Original, criterion.Description)
		}
	}
	return ""
}
