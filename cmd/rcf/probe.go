package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/project"
)

func newProbeCommand(a *app) *cobra.Command {
	probe := a.group("probe", "Check the project's code against its blueprints",
		newProbeInitCommand(a), newProbeRunCommand(a), newProbeListCommand(a), newProbeReportCommand(a))
	probe.Example = `  rcf probe list
  rcf probe run --require-subject`
	return probe
}

// A probeChoice is the probes that a command line names.
type probeChoice struct {
	// project is nil if there is none, which will do for blueprints that are named by their folders.
	project *project.Project
	root    string
	suites  []*probes.Suite
	probes  []*probes.Probe
	// folders holds what was typed for each blueprint that was named by its folder.
	folders map[*probes.Suite]string
	// unreadable is why an applied blueprint's suite is empty. It comes with the choice, so that old reports can still be deleted.
	unreadable error
}

// chooseProbes reads arguments of the form SLUG, FOLDER or either with /PROBE. None means all that are applied.
func (a *app) chooseProbes(ctx context.Context, args []string) (*probeChoice, error) {
	p, err := a.openProject(ctx)
	needsProject := len(args) == 0 || slices.ContainsFunc(args, func(arg string) bool {
		_, _, isFolder := a.splitProbeName(nil, arg)
		return !isFolder
	})
	if err != nil && (needsProject || !is[noProjectError](err)) {
		return nil, err
	}
	choice := &probeChoice{project: p, root: a.workDir(), folders: map[*probes.Suite]string{}}
	if p != nil {
		choice.root = p.Root
	}
	all := len(args) == 0
	if all {
		args = p.Slugs()
	}
	opened := map[string]*probes.Suite{}
	for _, arg := range args {
		source, name, isFolder := a.splitProbeName(p, arg)
		if opened[source] == nil {
			suite, err := a.openSuite(ctx, choice, source, isFolder, all)
			if err != nil {
				return nil, err
			}
			opened[source], choice.suites = suite, append(choice.suites, suite)
		}
		if err := choice.add(opened[source], name); err != nil && choice.unreadable == nil {
			return nil, err
		}
	}
	return choice, choice.unreadable
}

// splitProbeName prefers an applied blueprint to a folder of the same name.
func (a *app) splitProbeName(p *project.Project, arg string) (source, probe string, isFolder bool) {
	spelt := strings.ReplaceAll(arg, `\`, "/")
	slug, probe, _ := strings.Cut(spelt, "/")
	holdsBlueprint := func(folder string) bool {
		_, err := os.Stat(filepath.Join(a.inputPath(folder), blueprint.DefinitionFile))
		return err == nil
	}
	// A bare name would be taken for a slug.
	explicit := func(folder string) string {
		if blueprint.IsKebab(folder) {
			return "./" + folder
		}
		return folder
	}
	switch parent, last := path.Split(spelt); {
	case arg == "" || p != nil && p.Find(slug) != nil:
		return slug, probe, false
	case holdsBlueprint(spelt):
		return explicit(spelt), "", true
	case parent != "" && holdsBlueprint(parent):
		return explicit(strings.TrimSuffix(parent, "/")), last, true
	case strings.HasPrefix(spelt, ".") || filepath.IsAbs(arg):
		return spelt, "", true
	}
	return slug, probe, false
}

func (a *app) openSuite(ctx context.Context, choice *probeChoice, source string, isFolder, lenient bool) (*probes.Suite, error) {
	if isFolder {
		bp, _, err := a.finder(choice.root).Find(ctx, source)
		if err != nil {
			return nil, err
		}
		suite := probes.Read(bp)
		if choice.folders[suite] = source; choice.project != nil {
			suite.UseAnswers(choice.project)
		}
		return suite, nil
	}
	applied, err := choice.project.Lookup(source)
	if err != nil {
		return nil, err
	}
	suite, err := probes.Open(choice.project, applied)
	switch {
	case err == nil:
		return suite, nil
	case applied.Basis == project.NotFound && !applied.HasCopy() && lenient:
		// rcf-lite kept no copy, and none of its probes could have been run.
		a.stderr.markedf(yellow, "[warning]", "the files of %s are not at %s, so its probes are not known", applied.Slug, applied.Source)
	default:
		choice.unreadable = cmp.Or(choice.unreadable, err)
	}
	return &probes.Suite{Slug: applied.Slug, Version: applied.Version, Applied: blueprint.IsKebab(applied.Slug)}, nil
}

// forgetReports deletes the reports that a run is to replace. It comes before all else that can fail.
func (c *probeChoice) forgetReports() error {
	if c == nil || c.project == nil {
		return nil
	}
	return probes.Forget(c.root, c.suites, c.probes)
}

// answer gives each ID=VALUE to the blueprints that are named by their folders. An applied one is judged as it was applied.
func (c *probeChoice) answer(answers []string) error {
	for _, given := range answers {
		name, text, wellFormed := strings.Cut(given, "=")
		taken := false
		for suite := range c.folders {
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
func (c *probeChoice) add(suite *probes.Suite, name string) error {
	wanted := suite.Probes
	if name != "" {
		var names []string
		for _, probe := range suite.Probes {
			names = append(names, probe.Name)
		}
		if wanted = []*probes.Probe{suite.Find(name)}; wanted[0] == nil {
			known := fmt.Sprintf("it has %s", strings.Join(names, ", "))
			if names == nil {
				known = "it has none that rcf can run"
			}
			return diag.Inputf("%s has no probe %q; %s", suite.Slug, name, diag.Suggest(name, names, known))
		}
	}
	for _, probe := range wanted {
		if !slices.Contains(c.probes, probe) {
			c.probes = append(c.probes, probe)
		}
	}
	return nil
}

// completeProbes offers the applied blueprints that have probes, and each of their probes.
func (a *app) completeProbes() cobra.CompletionFunc {
	return a.completeFrom(func(p *project.Project) []string {
		names := probes.IDs(p)
		for _, id := range names {
			names = append(names, path.Dir(id))
		}
		slices.Sort(names)
		return slices.Compact(names)
	})
}
