package define

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/cli/ui"
)

// asRefusal adds a tag and suggested commands to a refused change. It returns other errors unchanged.
func asRefusal(env *ui.Env, added map[string]string, err error) error {
	if gate, ok := errors.AsType[*apply.GateError](err); ok {
		return gateRefusal(env, gate, added != nil)
	}
	if conflict, ok := errors.AsType[*apply.ConflictError](err); ok {
		return conflictRefusal(env, added, conflict.Conflicts)
	}
	if version, ok := errors.AsType[*apply.VersionError](err); ok {
		return &ui.Refusal{Tag: "blueprint-version", Message: version.Error(), Ways: []ui.Way{ui.Try("to apply it anyway", env.Again("--force"))}}
	}
	if namesake, ok := errors.AsType[*apply.NamesakeError](err); ok {
		return &ui.Refusal{Tag: "blueprint-namesake", Message: namesake.Error(), Ways: []ui.Way{
			ui.Try("to keep the documents, leave it out of the add, and run", env.Command("probe", "run", namesake.Slug)),
			ui.Try("to replace them with the shelf's", env.Again("--force")),
		}}
	}
	if edited, ok := errors.AsType[*apply.EditedError](err); ok {
		return editedRefusal(env, edited)
	}
	if lost, ok := errors.AsType[*apply.LostError](err); ok {
		return &ui.Refusal{Tag: "blueprint-originals-lost", Message: lost.Error(), Details: lost.Paths, Evidence: lost.Paths, Ways: []ui.Way{
			ui.Try("to replace the copy with the version that its source has now", env.BlueprintCommand("update", lost.Slug, "--force")),
		}}
	}
	if merge, ok := errors.AsType[*apply.MergeError](err); ok {
		return mergeRefusal(env, merge)
	}
	if cited, ok := errors.AsType[*apply.CitedError](err); ok {
		refusal := &ui.Refusal{Tag: "blueprint-cited", Message: cited.Error(), Evidence: cited.Citations, Ways: []ui.Way{ui.Try("remove those references, then run", env.Again())}}
		for _, citation := range cited.Citations {
			refusal.Details = append(refusal.Details, fmt.Sprintf("%s references %s (%s: %s)", citation.Document, citation.ID, citation.Path, citation.Field.Path()))
		}
		return refusal
	}
	if needed, ok := errors.AsType[*apply.NeededError](err); ok {
		return neededRefusal(env, needed)
	}
	if breakage, ok := errors.AsType[*apply.BreakageError](err); ok {
		return &ui.Refusal{
			Tag: "blueprint-breakage", Message: breakage.Error(), Details: strings.Split(breakage.Faults.Error(), "\n"), Evidence: breakage.Faults,
			Ways: []ui.Way{ui.Try("change those documents, then run", env.Again())},
		}
	}
	return err
}

type gateEvidence struct {
	Slug         string   `json:"slug"`
	Capabilities []string `json:"capabilities"`
	Flag         string   `json:"flag"`
	Providers    []string `json:"providers"`
	Applied      []string `json:"applied"`
}

func gateRefusal(env *ui.Env, e *apply.GateError, isAdd bool) *ui.Refusal {
	flag, capabilities := "--"+e.Gate.Flag, strings.Join(e.Gate.Capabilities, " or ")
	refusal := &ui.Refusal{
		Tag: e.Gate.Tag, Kind: ui.GateKind,
		Message:  fmt.Sprintf("%s requires the capability %s, which no applied blueprint provides; apply one first, or pass %s", e.Slug, capabilities, flag),
		Details:  append([]string{"applied: " + ui.ListOrNone(e.Applied)}, ui.ProviderLines(e.Providers)...),
		Evidence: gateEvidence{e.Slug, e.Gate.Capabilities, e.Gate.Flag, e.Providers, e.Applied},
	}
	if e.Unknown != nil {
		refusal.Details = append(refusal.Details, "capabilities are unknown because the source is missing: "+ui.ListOrNone(e.Unknown))
	}
	for _, provider := range e.Providers {
		command := env.BlueprintCommand("add", provider)
		if isAdd {
			command = env.Again(provider)
		}
		refusal.Ways = append(refusal.Ways, ui.Try("to apply "+provider+" too", command))
	}
	refusal.Ways = append(refusal.Ways, ui.Try("to continue without one for now", env.Again(flag)))
	return refusal
}

func editedRefusal(env *ui.Env, e *apply.EditedError) *ui.Refusal {
	refusal := &ui.Refusal{Tag: "blueprint-edited", Message: e.Error(), Evidence: e.Paths}
	for _, path := range e.Paths {
		if i := slices.IndexFunc(e.Faults, func(f diag.Fault) bool { return f.File == path }); i >= 0 {
			path = e.Faults[i].String()
		} else if lost := e.Lost[path]; lost != "" {
			path += ": its original, " + lost + ", is missing or edited"
		}
		refusal.Details = append(refusal.Details, path)
	}
	if e.Faults != nil {
		refusal.Ways = []ui.Way{ui.Try("correct the JSON, then run", env.Again())}
	}
	refusal.Ways = append(refusal.Ways,
		ui.Try("to see the edits", env.BlueprintCommand("diff", e.Slug)), ui.Try("to discard them, keeping a backup", env.Again("--force")))
	return refusal
}

func mergeRefusal(env *ui.Env, e *apply.MergeError) *ui.Refusal {
	refusal := &ui.Refusal{Tag: "blueprint-merge-conflict", Message: e.Error(), Evidence: e.Clashes}
	show := func(value jsondoc.Raw) string {
		if value == nil {
			return "(deleted)"
		}
		return jsondoc.Excerpt(value)
	}
	for _, clash := range e.Clashes {
		refusal.Details = append(refusal.Details, clash.Path+": "+clash.Field.Path(), "  ours:   "+show(clash.Ours), "  theirs: "+show(clash.Theirs))
	}
	if first := e.Clashes[0]; len(e.Clashes) > 1 {
		refusal.Ways = []ui.Way{ui.Try("to choose by document or by field", env.Again("--theirs="+first.ID+":"+string(first.Field), "--ours"))}
	}
	refusal.Ways = append(refusal.Ways,
		ui.Try("to use the new version's values and keep a backup of yours", env.Again("--theirs")),
		ui.Try("to keep yours", env.Again("--ours")))
	return refusal
}

func neededRefusal(env *ui.Env, e *apply.NeededError) *ui.Refusal {
	refusal := &ui.Refusal{Tag: "blueprint-needed", Message: e.Error(), Evidence: e.Dependants}
	var slugs, flags []string
	for _, dependant := range e.Dependants {
		detail := dependant.Slug + " needs " + strings.Join(dependant.Capabilities, " or ")
		slugs = append(slugs, dependant.Slug)
		if dependant.Answer == "" {
			flags = append(flags, "--"+dependant.Flag)
		} else {
			detail += " for its answer to " + dependant.Answer
		}
		refusal.Details = append(refusal.Details, detail)
	}
	refusal.Ways = []ui.Way{ui.Try("to remove them first", env.BlueprintCommand(append([]string{"remove"}, slices.Compact(slugs)...)...))}
	for _, dependant := range e.Dependants {
		if dependant.Answer != "" {
			refusal.Ways = append(refusal.Ways, ui.Try("to reset that answer of "+dependant.Slug+" first", env.BlueprintCommand("update", dependant.Slug, "--answer", dependant.Answer+"=")))
		}
	}
	if len(flags) == len(e.Dependants) {
		refusal.Ways = append(refusal.Ways, ui.Try("to keep them by using their override flags", env.Again(slices.Compact(flags)...)))
	}
	return refusal
}
