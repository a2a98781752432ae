package apply

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

const ruleAnswer = "answer"

// A Given answer is text that a user supplied for a parameter.
type Given struct {
	// Name is an elicit's id in either spelling, after "slug." if it is meant for one blueprint only.
	Name, Text string
	// File is the answers file that holds it, or "" for the command line.
	File string
}

// ParseAnswers reads an answers file: a JSON object, in which numbers and objects need no quotes.
func ParseAnswers(file string, raw []byte) ([]Given, error) {
	doc, faults := jsondoc.Parse(file, raw)
	if faults != nil {
		return nil, faults
	}
	object, isObject := jsondoc.AsObject(doc.Text)
	if !isObject {
		return nil, diag.Faults{{File: file, Rule: "type", Message: "is not a JSON object", Fix: `write {"parameter": "answer"}`}}
	}
	var answers []Given
	for _, member := range object {
		text, isString := jsondoc.AsString(member.Value)
		if !isString && member.Value.Kind() != 'n' {
			text = string(jsondoc.Compact(member.Value))
		}
		answers = append(answers, Given{member.Name, text, file})
	}
	return answers, nil
}

func (g Given) isFor(slug string, elicit blueprint.Elicit) bool {
	return elicit.Matches(strings.TrimPrefix(g.Name, slug+"."))
}

func (g Given) fault(problem blueprint.Problem) diag.Fault {
	fault := diag.Fault{File: "--answer " + g.Name, Rule: ruleAnswer, Message: problem.Message, Fix: problem.Fix}
	if g.File != "" {
		fault.File, fault.Field = g.File, diag.Field("").Key(g.Name)
	}
	return fault
}

func unknownAnswers(answers []Given, arrivals []*arrival) diag.Faults {
	var faults diag.Faults
	for _, given := range answers {
		var known, slugs []string
		isKnown := false
		for _, in := range arrivals {
			slugs = append(slugs, in.Slug)
			for _, elicit := range in.Elicits {
				known, isKnown = append(known, elicit.ID), isKnown || given.isFor(in.Slug, elicit)
			}
		}
		if isKnown {
			continue
		}
		fix := "the parameters are " + strings.Join(known, ", ")
		if known == nil {
			fix = "leave it out"
		}
		message := "is not a parameter of " + strings.Join(slugs, " or ")
		faults = append(faults, given.fault(blueprint.Problem{Message: message, Fix: diag.Suggest(given.Name, known, fix)}))
	}
	return faults
}

// An interview collects one blueprint's answers.
type interview struct {
	draft    *Draft
	applied  *project.Applied
	request  Request
	recorded blueprint.Answers
	faults   diag.Faults
}

func (v *interview) ask(selects func(blueprint.Elicit) bool) error {
	var answered []func()
	for _, elicit := range v.applied.Definition.Elicits {
		if !selects(elicit) {
			continue
		}
		given, isGiven := v.given(elicit)
		if !elicit.Applies(v.draft.after.Found(v.applied)) {
			v.skip(elicit, isGiven)
			continue
		}
		otherwise := v.otherwise(elicit, isGiven)
		if !isGiven && v.request.Ask != nil {
			text, err := v.request.Ask(v.applied.Slug, elicit, otherwise)
			if err != nil {
				return err
			}
			given = Given{Name: elicit.ID, Text: text}
		}
		answer, problem := read(elicit, given.Text, otherwise)
		if problem != nil {
			v.refuse(elicit, given, *problem)
		} else if answer != nil {
			v.applied.Sidecar.Answers[elicit.ID] = *answer
			answered = append(answered, func() {
				if problem := suits(v.draft.after, v.applied, elicit, *answer); problem != nil {
					v.refuse(elicit, given, *problem)
				}
			})
		}
	}
	// One answer may be the ceiling of another, so these checks wait for all of them.
	for _, check := range answered {
		check()
	}
	return nil
}

func (v *interview) given(elicit blueprint.Elicit) (Given, bool) {
	for _, given := range slices.Backward(v.request.Answers) {
		if given.isFor(v.applied.Slug, elicit) {
			return given, true
		}
	}
	return Given{}, false
}

// otherwise returns the value to use for a blank answer. An answer given as blank resets to the default.
func (v *interview) otherwise(elicit blueprint.Elicit, isGiven bool) *blueprint.Answer {
	if answer, isRecorded := v.recorded[elicit.ID]; isRecorded && !isGiven {
		return &answer
	}
	if elicit.ProvidesCapability != "" {
		return nil // only an explicit answer can claim a capability
	}
	return elicit.Default
}

func (v *interview) skip(elicit blueprint.Elicit, isGiven bool) {
	if answer, isRecorded := v.recorded[elicit.ID]; isRecorded {
		v.applied.Sidecar.Answers[elicit.ID] = answer
	}
	if isGiven {
		v.draft.note("the answer to %s is not recorded: %s asks it only where %s is applied",
			elicit.ID, v.applied.Slug, strings.Join(elicit.When.Capabilities, " or "))
	}
}

// read returns no answer and no problem for a parameter that may be left out.
func read(elicit blueprint.Elicit, text string, otherwise *blueprint.Answer) (*blueprint.Answer, *blueprint.Problem) {
	if strings.TrimSpace(text) == "" {
		switch {
		case otherwise == nil && elicit.ProvidesCapability != "":
			return nil, nil
		case otherwise == nil:
			return nil, &blueprint.Problem{Message: "needs an answer (" + elicit.Prompt + ")"}
		case otherwise.Text == "" && elicit.Kind == blueprint.String:
			return otherwise, nil
		}
		text = otherwise.Text
	}
	answer, problem := elicit.Read(text)
	return &answer, problem
}

// refuse reports the problem at the place that the answer came from.
func (v *interview) refuse(elicit blueprint.Elicit, given Given, problem blueprint.Problem) {
	fault := given.fault(problem)
	if strings.TrimSpace(given.Text) == "" {
		fault.File, fault.Field = v.applied.Slug+": "+elicit.ID, ""
		fault.Fix = cmp.Or(problem.Fix, "give one") + ", with --answer " + elicit.ID + "=..."
		if _, isRecorded := v.recorded[elicit.ID]; isRecorded {
			fault.File, fault.Field = project.SidecarPath(v.applied.Slug), recordedField(elicit)
		}
	}
	v.faults = append(v.faults, fault)
}

func recordedField(elicit blueprint.Elicit) diag.Field {
	return diag.Field("appliedElicitations").Key(elicit.ID)
}

// settleUnasked drops the answers that the blueprint no longer asks for, unless they may be for probes that it borrows.
func (v *interview) settleUnasked() {
	for _, id := range slices.Sorted(maps.Keys(v.recorded)) {
		switch {
		case slices.ContainsFunc(v.applied.Definition.Elicits, func(e blueprint.Elicit) bool { return e.ID == id }):
		case v.applied.Sidecar.BorrowsProbes:
			v.applied.Sidecar.Answers[id] = v.recorded[id]
		default:
			v.draft.note("%s no longer asks %s; the answer was %q", v.applied.Slug, id, v.recorded[id].Text)
		}
	}
}

// suits checks an answer against what the project has: its capabilities and its providers' ceilings.
func suits(p *project.Project, applied *project.Applied, elicit blueprint.Elicit, answer blueprint.Answer) *blueprint.Problem {
	if capability := elicit.OptionRequires[answer.Text]; capability != "" && !slices.Contains(p.Found(applied), capability) {
		fix := "apply a blueprint that provides it"
		if providers := p.Providers(capability); providers != nil {
			fix = "apply " + strings.Join(providers, " or ")
		}
		return &blueprint.Problem{
			Message: fmt.Sprintf("%q needs the capability %s, which no applied blueprint provides", answer.Text, capability),
			Fix:     fix + ", or choose another option",
		}
	}
	for _, ceiling := range elicit.Ceilings {
		limit, isLimited := p.Limits(applied.Slug)[ceiling.Limit]
		if value, isNumber := answer.Number(ceiling.Field); isLimited && isNumber && value > float64(limit.Value) {
			return &blueprint.Problem{
				Message: strings.TrimSpace(fmt.Sprintf("%s %.0f is over %s's ceiling of %d", ceiling.Field, value, limit.Provider, limit.Value)),
				Fix:     fmt.Sprintf("use at most %d", limit.Value),
			}
		}
	}
	return nil
}
