package define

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
	"github.com/rcf/rcf/internal/cli/library"
	"github.com/rcf/rcf/internal/cli/ui"
)

func newNewCommand(env *ui.Env) *cobra.Command {
	var options changeOptions
	cmd := &cobra.Command{
		Use:   "new SLUG",
		Short: "Create a blueprint with one working probe, in a new folder",
		Example: `  rcf define blueprint new billing
  rcf define blueprint new blueprints/billing`,
		Args:              ui.Takes(1, 1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(_ *cobra.Command, args []string) error { return runNew(env, args[0], options) },
	}
	bindChange(env, cmd, &options)
	return cmd
}

type scaffoldJSON struct {
	OK      bool            `json:"ok"`
	DryRun  bool            `json:"dryRun"`
	Slug    string          `json:"slug"`
	Path    string          `json:"path"`
	Changes []ui.FileChange `json:"changes"`
}

func runNew(env *ui.Env, typed string, options changeOptions) error {
	folder, dir := path.Clean(blueprint.CleanPath(typed)), env.Folder.OutputPath(typed)
	slug := path.Base(folder)
	if !blueprint.IsKebab(slug) {
		return diag.Inputf("%q cannot be a slug; use lower-case words joined by hyphens, such as audit-log", slug)
	}
	if problem := blueprint.WindowsProblem(slug); problem != "" {
		return diag.Inputf("%q cannot be a slug: %s; choose another", slug, problem)
	}
	if _, err := os.Lstat(dir); err == nil {
		return diag.Inputf("%s already exists; choose another slug, or move it", folder)
	}
	numbers, listIt, err := library.NumbersForNew(filepath.Clean(dir))
	if err != nil {
		return err
	}
	files := scaffold.Files(slug, numbers, time.Now())
	result := scaffoldJSON{OK: true, DryRun: options.DryRun, Slug: slug, Path: dir}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		result.Changes = append(result.Changes, ui.FileChange{Action: "create", Path: folder + "/" + name})
	}
	if !options.DryRun {
		if err := scaffold.Write(filepath.Clean(dir), files); err != nil {
			return err
		}
	}
	switch {
	case env.JSON:
		env.PrintJSON(result)
	case options.DryRun:
		env.PrintDryRun(result.Changes)
	case !options.quiet:
		if !strings.Contains(folder, "/") {
			folder = "./" + folder // a bare slug would mean the shelf
		}
		env.Stdout.Markedf(ui.Green, "[blueprint]", "created '%s' in %s.", slug, folder)
		env.Stdout.Linef("to check it, and list the TODOs to fill in: %s", env.BlueprintCommand("lint", folder, "--strict"))
		env.Stdout.Linef("to run its probe: %s", env.Command("probe", "run", folder))
		env.Stdout.Block("", listIt)
	}
	return nil
}
