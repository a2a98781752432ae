package project

import (
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/source"
)

// What a git merge can leave behind.
const (
	// UnrecordedBlueprint is a sidecar or copy that the manifest lacks, or has another version of.
	UnrecordedBlueprint IssueKind = "unrecordedBlueprint"
	// UnmetGate is a warning about a blueprint that lost its provider, and has no override.
	UnmetGate IssueKind = "unmetGate"
)

// ProbesPath is the file of the project's probe settings, waivers and sign-offs.
const ProbesPath = "rcf/probes.json"

// An Unrecorded blueprint has files in rcf/blueprints/ that the manifest does not agree with.
type Unrecorded struct {
	Slug string `json:"slug"`
	// Path is its sidecar, or its copy if it has no sidecar.
	Path    string `json:"path"`
	Problem string `json:"problem"`
}

// An UnrecordedError stops a command that would miss these blueprints, or damage them.
type UnrecordedError struct{ Blueprints []Unrecorded }

func (e *UnrecordedError) Error() string {
	return fmt.Sprintf("%s does not match the files of %d blueprint(s), probably after a git merge", ManifestPath, len(e.Blueprints))
}

// CheckRecorded returns an [UnrecordedError] if any of these blueprints is unrecorded. No slugs means all.
func (p *Project) CheckRecorded(slugs ...string) error {
	if len(slugs) == 0 {
		slugs = StoredSlugs(p.Files)
	}
	if found := p.unrecorded(slugs); found != nil {
		return &UnrecordedError{found}
	}
	return nil
}

// StoredSlugs lists the names in rcf/blueprints/ that can be a sidecar or a copy.
func StoredSlugs(files fs.FS) []string {
	entries, _ := fs.ReadDir(files, BlueprintsFolder)
	var slugs []string
	for _, entry := range entries {
		if slug := strings.TrimSuffix(entry.Name(), ".applied.json"); blueprint.IsKebab(slug) {
			slugs = append(slugs, slug)
		}
	}
	slices.Sort(slugs)
	return slices.Compact(slugs)
}

// Stored reads a blueprint's sidecar and copy, whatever the manifest says. Its Basis is OwnCopy if there is a copy.
func (p *Project) Stored(slug string) *Applied {
	return p.readApplied(Record{Slug: slug, Source: CopyPath(slug)})
}

func (p *Project) unrecorded(slugs []string) []Unrecorded {
	var found []Unrecorded
	for _, name := range slugs {
		slug := appliedSlug(name)
		file, problem := SidecarPath(slug), ""
		if applied := p.Find(slug); applied != nil {
			problem = p.recordProblem(applied)
		} else if p.isLeftOut(slug) {
			problem = "belongs to " + slug + ", which the manifest does not list"
		}
		if problem == "" {
			continue
		}
		if !p.has(file) {
			file = CopyPath(slug)
		}
		found = append(found, Unrecorded{slug, file, problem})
	}
	return found
}

func (p *Project) has(file string) bool {
	_, err := fs.Lstat(p.Files, file)
	return err == nil
}

func (p *Project) isLeftOut(slug string) bool {
	switch {
	case !blueprint.IsKebab(slug):
		return false
	case p.has(CopyPath(slug) + "/" + blueprint.DefinitionFile):
		return true
	case !p.has(SidecarPath(slug)):
		return false
	}
	// rcf-lite's remove leaves the sidecar behind, so one of its sidecars only counts while the documents are there too.
	stored := p.Stored(slug)
	return stored.Sidecar.Format > 0 || stored.SidecarFaults.Err() != nil || p.hasDocumentsOf(slug)
}

func (p *Project) hasDocumentsOf(slug string) bool {
	owners := p.Owners()
	return slices.ContainsFunc(p.listDocuments(), func(file documentFile) bool {
		id, ok := file.kind.IDOfFile(file.path)
		return ok && id.Namespace == slug && owners[file.path] == ""
	})
}

// recordProblem notices a record from one branch beside the files of another.
func (p *Project) recordProblem(a *Applied) string {
	switch sidecar := a.Sidecar; {
	case slices.ContainsFunc(p.Applied, func(other *Applied) bool { return other != a && other.Slug == a.Slug }):
		return "belongs to " + a.Slug + ", which the manifest lists twice"
	case sidecar.Format == 0:
	case !a.HasCopy():
		// rcf-lite may have applied it again since, and left the sidecar alone.
		if sidecar.AppliedAt >= a.AppliedAt && p.has(CopyPath(a.Slug)+"/"+blueprint.DefinitionFile) {
			return "says that " + a.Slug + " has a copy in the project, and the manifest does not"
		}
	case blueprint.CleanVersion(sidecar.Version) != a.Version:
		return fmt.Sprintf("is for %s %s, and the manifest lists %s", a.Slug, sidecar.Version, a.Version)
	case sidecar.AppliedAt != a.AppliedAt && a.Basis == OwnCopy && len(a.Definition.Contributions) != len(a.Contributions):
		return fmt.Sprintf("is for a %s with other documents than the manifest lists", a.Slug)
	}
	return ""
}

// mergeIssues finds what two branches can break between them, although each was valid.
func (p *Project) mergeIssues() []Issue {
	var issues []Issue
	for _, found := range p.unrecorded(StoredSlugs(p.Files)) {
		issues = append(issues, Issue{Kind: UnrecordedBlueprint, ID: found.Slug, Path: found.Path, Fault: diag.Fault{
			File: found.Path, Message: found.Problem, Fix: source.RepairAdvice,
		}})
	}
	// A blueprint that is unrecorded or unknown may be the provider that another needs.
	if issues == nil && !slices.ContainsFunc(p.Applied, func(a *Applied) bool { return a.Basis == NotFound }) {
		issues = p.unmetGates()
	}
	if raw, _ := jsondoc.ReadFile(p.Files, ProbesPath); source.HasConflictMarkers(raw) {
		_, faults := parseRecords(ProbesPath, raw)
		issues = append(issues, AsIssues("", ProbesPath, faults)...)
	}
	return append(issues, p.sharedDocuments()...)
}

func (p *Project) sharedDocuments() (issues []Issue) {
	owners := p.Owners()
	for _, applied := range p.Applied {
		for _, entry := range applied.Contributions {
			if other := owners[entry.Path]; other != applied.Slug && entry.Path != "" {
				issues = append(issues, Issue{Kind: DuplicateID, ID: entry.ID, Path: entry.Path, Cites: entry.ID, Fault: diag.Fault{
					File: entry.Path, Rule: "crossBlueprintOwnership", Message: "belongs to both " + applied.Slug + " and " + other,
					Fix: "remove one of them, and add the other again",
				}})
			}
		}
	}
	return issues
}

func (p *Project) unmetGates() (issues []Issue) {
	for _, applied := range p.Applied {
		if gate := applied.Definition.Gate; applied.HasCopy() && applied.Basis == OwnCopy && !applied.Sidecar.Overridden && !gate.MetBy(p.Found(applied)) {
			issues = append(issues, Issue{Kind: UnmetGate, ID: applied.Slug, Path: ManifestPath, Fault: diag.Fault{
				File: ManifestPath, Warning: true,
				Message: fmt.Sprintf("%s requires the capability %s, which no applied blueprint provides", applied.Slug, strings.Join(gate.Capabilities, " or ")),
				Fix:     fmt.Sprintf("apply a provider, or add %s again with --%s", applied.Slug, gate.Flag),
			}})
		}
	}
	return issues
}

// parseRecords parses a file that repair can merge, and says so if it has a conflict.
func parseRecords(file string, raw []byte) (jsondoc.Doc, diag.Faults) {
	doc, faults := jsondoc.Parse(file, raw)
	return doc, source.AdviseRepair(raw, faults)
}
