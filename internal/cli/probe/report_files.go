package probe

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/base/atomicfile"
	"github.com/rcf/rcf/internal/base/escape"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/report"
	"github.com/rcf/rcf/internal/probes/result"
)

func summariseRun(env *ui.Env, run *probeRun, git result.Git, signOffs []probes.SignOff) report.Summary {
	summary := report.Summary{Project: filepath.Base(run.Root), OfRun: true, Git: git, SignOffs: signOffs}
	if run.Project != nil {
		summary.Project = run.Project.Manifest.ProjectName
	}
	reports := map[*probes.Suite][]*result.Report{}
	for i, probe := range run.Probes {
		reports[probe.Suite] = append(reports[probe.Suite], run.reports[i])
	}
	for _, suite := range run.Suites {
		summary.Add(suite, reports[suite], func(probe report.Probe) string {
			if probe.Report == nil {
				return ""
			}
			return rerunCommand(env, run, probe.Report)
		})
	}
	return summary
}

// reportFiles are the flags that probe run and probe report share.
type reportFiles struct{ junit, html, markdown string }

// bindReportFiles adds the flags, and has them checked before any probe runs.
func bindReportFiles(env *ui.Env, cmd *cobra.Command) *reportFiles {
	files := &reportFiles{}
	cmd.Flags().StringVar(&files.junit, "junit", "", "also write the verdicts to `FILE` as JUnit XML")
	cmd.Flags().StringVar(&files.html, "html", "", "also write criteria, verdicts and timelines to `FILE` as one HTML page")
	cmd.Flags().StringVar(&files.markdown, "markdown", "", "also write a checklist of the criteria to `FILE`, to commit or to paste")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		for _, flag := range []struct{ name, file, example string }{{"junit", files.junit, "report.xml"}, {"html", files.html, "report.html"}, {"markdown", files.markdown, "report.md"}} {
			if cmd.Flags().Changed(flag.name) && !namesFile(env, flag.file) {
				return ui.Usagef("--%s needs the name of a file, such as %s, and got %q", flag.name, flag.example, flag.file)
			}
		}
		if paths := files.paths(env); len(slices.Compact(slices.Sorted(slices.Values(paths)))) < len(paths) {
			return ui.Usagef("two of --junit, --html and --markdown name the same file")
		}
		return nil
	}
	return files
}

// namesFile is false for a folder, and for a flag that was parsed as the previous flag's value.
func namesFile(env *ui.Env, name string) bool {
	info, err := os.Stat(env.Folder.OutputPath(name))
	return name != "" && name[0] != '-' && strings.TrimRight(name, `/\`) == name && (err != nil || !info.IsDir())
}

// paths lists the files that were asked for, each by its absolute path.
func (f *reportFiles) paths(env *ui.Env) (paths []string) {
	for _, name := range []string{f.junit, f.html, f.markdown} {
		if absolute, err := filepath.Abs(env.Folder.OutputPath(name)); err == nil && name != "" {
			paths = append(paths, absolute)
		}
	}
	return paths
}

// deleteFiles deletes the files that a run will replace, so that an interrupted run does not leave an old pass behind.
func deleteFiles(paths []string) (err error) {
	for _, path := range paths {
		if info, missing := os.Lstat(path); missing == nil && info.Mode().IsRegular() {
			err = errors.Join(err, os.Remove(path))
		}
	}
	return err
}

// publish writes the files that were asked for and, under GitHub Actions, annotations and a summary.
// If one fails, the others are still written.
func publish(env *ui.Env, root string, summary report.Summary, files *reportFiles) error {
	if escape.OnGitHub() {
		tellGitHub(env, root, summary)
	}
	return errors.Join(writeReport(env, files.junit, summary.JUnit), writeReport(env, files.html, summary.HTML), writeReport(env, files.markdown, summary.Markdown))
}

func writeReport(env *ui.Env, name string, render func() ([]byte, error)) error {
	if name == "" {
		return nil
	}
	content, err := render()
	if err == nil {
		err = atomicfile.Write(env.Folder.OutputPath(name), content)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	env.Stderr.Linef("wrote %s", name)
	return nil
}

func tellGitHub(env *ui.Env, root string, summary report.Summary) {
	folder, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), root)
	if err != nil || !filepath.IsLocal(folder) {
		folder = ""
	}
	// The runner reads commands from both streams, and stdout may be JSON.
	for _, command := range summary.Annotations(filepath.ToSlash(folder)) {
		fmt.Fprintln(env.Stderr, command)
	}
	name := os.Getenv("GITHUB_STEP_SUMMARY")
	if name == "" {
		return
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err == nil {
		_, err = file.WriteString(summary.StepSummary())
		err = errors.Join(err, file.Close())
	}
	// A container often inherits the variable without the file, which should not fail the job.
	if err != nil {
		env.Warnf("could not write the step summary: %v", err)
	}
}
