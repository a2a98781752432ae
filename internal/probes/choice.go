package probes

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/redact"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// A Chooser turns the names on a command line into probes.
type Chooser struct {
	// Project is nil if there is none. Blueprints that are named by folder do not need one.
	Project *project.Project
	// Root is the project's root, or the working folder if there is no project.
	Root string
	// Locate resolves a path that the user typed, and Load reads the blueprint there.
	Locate func(path string) string
	Load   func(folder string) (*blueprint.Blueprint, error)
	// Warn is told about an applied blueprint that is skipped because its files are gone.
	Warn func(message string)
}

// A Choice is the probes that a command line names.
type Choice struct {
	// Project and Root are those of the [Chooser].
	Project *project.Project
	Root    string
	Suites  []*Suite
	Probes  []*Probe
	// Folders holds what was typed for each blueprint that was named by its folder.
	Folders map[*Suite]string
}

// NeedsProject reports whether any of the names refers to an applied blueprint.
func (c Chooser) NeedsProject(names []string) bool {
	return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool {
		_, _, isFolder := c.splitName(name)
		return !isFolder && !strings.HasPrefix(name, "git+")
	})
}

// Choose reads names of the form SLUG, FOLDER, or either with /PROBE. No names means every applied blueprint.
// If an applied blueprint cannot be read, it returns the choice with the error, so that old reports can still be deleted.
func (c Chooser) Choose(names []string) (*Choice, error) {
	choice := &Choice{Project: c.Project, Root: c.Root, Folders: map[*Suite]string{}}
	all := len(names) == 0
	if all {
		names = c.Project.Slugs()
	}
	if at := slices.IndexFunc(names, c.isRemote); at >= 0 {
		name := redact.URL(names[at])
		return nil, diag.Inputf("probes run only for a blueprint that is applied or in a folder; apply it first: rcf define blueprint add %s", shellquote.Join(name))
	}
	var unreadable error
	opened := map[string]*Suite{}
	for _, name := range names {
		source, probe, isFolder := c.splitName(name)
		if opened[source] == nil {
			suite, err := c.open(source, isFolder, all)
			if suite == nil {
				return nil, err
			}
			if isFolder {
				choice.Folders[suite] = source
			}
			opened[source], choice.Suites, unreadable = suite, append(choice.Suites, suite), cmp.Or(unreadable, err)
		}
		if err := choice.add(opened[source], probe); err != nil && unreadable == nil {
			return nil, err
		}
	}
	return choice, unreadable
}

// isRemote is true of a git source, and of a library's blueprint that is not applied.
func (c Chooser) isRemote(name string) bool {
	source, _, _ := c.splitName(name)
	library, _, hasColon := strings.Cut(source, ":")
	return strings.HasPrefix(name, "git+") || hasColon && len(library) > 1 && blueprint.IsKebab(library)
}

// splitName prefers an applied blueprint to a folder of the same name.
func (c Chooser) splitName(arg string) (source, probe string, isFolder bool) {
	slashed := strings.ReplaceAll(arg, `\`, "/")
	slug, probe, _ := strings.Cut(slashed, "/")
	applied := strings.Replace(slug, ":", "-", 1) // a library's blueprint is applied as PREFIX-SLUG
	holdsBlueprint := func(folder string) bool {
		_, err := os.Stat(filepath.Join(c.Locate(folder), blueprint.DefinitionFile))
		return err == nil
	}
	// A bare name would be read as a slug.
	explicit := func(folder string) string {
		if blueprint.IsKebab(folder) {
			return "./" + folder
		}
		return folder
	}
	switch parent, last := path.Split(slashed); {
	case arg == "" || c.Project != nil && c.Project.Find(applied) != nil:
		return applied, probe, false
	case holdsBlueprint(slashed):
		return explicit(slashed), "", true
	case parent != "" && holdsBlueprint(parent):
		return explicit(strings.TrimSuffix(parent, "/")), last, true
	case strings.HasPrefix(slashed, ".") || filepath.IsAbs(arg):
		return slashed, "", true
	}
	return slug, probe, false
}

func (c Chooser) open(source string, isFolder, skipGone bool) (*Suite, error) {
	if !isFolder {
		applied, err := c.Project.Lookup(source)
		if err != nil {
			return nil, err
		}
		return c.OpenApplied(applied, skipGone)
	}
	bp, err := c.Load(source)
	if err != nil {
		return nil, err
	}
	suite := Read(bp)
	if c.Project != nil {
		suite.UseProject(c.Project)
	}
	return suite, nil
}

// OpenApplied is like [Open], but returns an empty suite with its error.
// With skipGone, a blueprint that has no copy and no source is only a warning.
func (c Chooser) OpenApplied(applied *project.Applied, skipGone bool) (*Suite, error) {
	suite, err := Open(c.Project, applied)
	if err == nil {
		return suite, nil
	}
	if skipGone && applied.StandIn() == project.NotFound {
		// rcf-lite applied it, and rcf cannot run rcf-lite's probes anyway.
		c.Warn(fmt.Sprintf("the files of %s are not at %s, so its probes are not known", applied.Slug, applied.Source))
		err = nil
	}
	return &Suite{Slug: applied.Slug, Version: applied.Version, Applied: blueprint.IsKebab(applied.Slug)}, err
}

// ForgetReports deletes the reports that a run will replace. Call it before anything else that can fail.
func (c *Choice) ForgetReports() error {
	if c == nil || c.Project == nil {
		return nil
	}
	return Forget(c.Root, c.Suites, c.Probes)
}

// Answer gives each ID=VALUE to the blueprints that are named by their folders. Applied blueprints keep their recorded answers.
func (c *Choice) Answer(answers []string) error {
	for _, given := range answers {
		name, text, wellFormed := strings.Cut(given, "=")
		taken := false
		for suite := range c.Folders {
			known, err := suite.Answer(name, text)
			if err != nil && wellFormed {
				return err
			}
			taken = taken || known
		}
		if !taken || !wellFormed {
			return diag.Inputf("--answer %s: write ID=VALUE, for a parameter of a blueprint that is named by its folder", name)
		}
	}
	return nil
}

// add chooses a suite's probe or, without a name, all of them.
func (c *Choice) add(suite *Suite, name string) error {
	wanted := suite.Probes
	if name != "" {
		var names []string
		for _, probe := range suite.Probes {
			names = append(names, probe.Name)
		}
		if wanted = []*Probe{suite.Find(name)}; wanted[0] == nil {
			known := fmt.Sprintf("it has %s", strings.Join(names, ", "))
			if names == nil {
				known = "it has no probes that rcf can run"
			}
			return diag.Inputf("%s has no probe %q; %s", suite.Slug, name, diag.Suggest(name, names, known))
		}
	}
	for _, probe := range wanted {
		if !slices.Contains(c.Probes, probe) {
			c.Probes = append(c.Probes, probe)
		}
	}
	return nil
}
