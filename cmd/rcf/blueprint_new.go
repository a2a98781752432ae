package main

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/blueprint/scaffold"
)

func newNewCommand(a *app) *cobra.Command {
	var options changeOptions
	cmd := &cobra.Command{
		Use:   "new SLUG",
		Short: "Start a blueprint, with one working probe, in a new folder",
		Example: `  rcf define blueprint new billing
  rcf define blueprint new blueprints/billing`,
		Args:              takes(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(_ *cobra.Command, args []string) error { return a.newBlueprint(args[0], options) },
	}
	a.bindChange(cmd, &options)
	return cmd
}

type scaffoldJSON struct {
	OK      bool         `json:"ok"`
	DryRun  bool         `json:"dryRun"`
	Slug    string       `json:"slug"`
	Path    string       `json:"path"`
	Changes []fileChange `json:"changes"`
}

func (a *app) newBlueprint(typed string, options changeOptions) error {
	folder, dir := path.Clean(blueprint.CleanPath(typed)), a.outputPath(typed)
	slug := path.Base(folder)
	if !blueprint.IsKebab(slug) {
		return diag.Inputf("%q cannot be a slug; use lower-case words joined by hyphens, such as audit-log", slug)
	}
	if _, err := os.Lstat(dir); err == nil {
		return diag.Inputf("%s exists already; choose another slug, or move it away", folder)
	}
	files := scaffold.Files(slug, time.Now())
	result := scaffoldJSON{OK: true, DryRun: options.dryRun, Slug: slug, Path: dir}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		result.Changes = append(result.Changes, fileChange{"create", folder + "/" + name})
	}
	if !options.dryRun {
		if err := scaffold.Write(filepath.Clean(dir), files); err != nil {
			return err
		}
	}
	switch {
	case a.json:
		a.printJSON(result)
	case options.dryRun:
		a.printDryRun(result.Changes)
	case !options.quiet:
		if !strings.Contains(folder, "/") {
			folder = "./" + folder // a bare slug would mean the shelf
		}
		a.stdout.markedf(green, "[blueprint]", "created '%s' in %s.", slug, folder)
		a.stdout.linef("to check it: %s", a.blueprintCommand("lint", folder, "--strict"))
		a.stdout.linef("to run its probe: %s", a.command("probe", "run", folder))
	}
	return nil
}
