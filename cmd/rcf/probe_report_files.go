package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/natefinch/atomic"
	"github.com/spf13/cobra"

	"github.com/rcf/rcf/internal/probes"
	"github.com/rcf/rcf/internal/probes/report"
	"github.com/rcf/rcf/internal/probes/result"
)

func (a *app) summariseRun(run *probeRun) report.Summary {
	summary := report.Summary{Project: filepath.Base(run.root), OfRun: true}
	if run.project != nil {
		summary.Project = run.project.Manifest.ProjectName
	}
	reports := map[*probes.Suite][]*result.Report{}
	for i, probe := range run.probes {
		reports[probe.Suite] = append(reports[probe.Suite], run.reports[i])
	}
	for _, suite := range run.suites {
		summary.Add(suite, reports[suite], func(probe report.Probe) string {
			if probe.Report == nil {
				return ""
			}
			return a.rerunCommand(run, probe.Report)
		})
	}
	return summary
}

// reportFiles are the flags that probe run and probe report share.
type reportFiles struct{ junit, html string }

// bindReportFiles adds the flags, and has them checked before any probe runs.
func (a *app) bindReportFiles(cmd *cobra.Command) *reportFiles {
	files := &reportFiles{}
	cmd.Flags().StringVar(&files.junit, "junit", "", "also write the verdicts to `FILE` as JUnit XML")
	cmd.Flags().StringVar(&files.html, "html", "", "also write criteria, verdicts and timelines to `FILE`, as one page")
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		for _, flag := range []struct{ name, file, example string }{{"junit", files.junit, "report.xml"}, {"html", files.html, "report.html"}} {
			if cmd.Flags().Changed(flag.name) && !a.namesFile(flag.file) {
				return misuse(cmd, "--%s needs the name of a file, such as %s, and got %q", flag.name, flag.example, flag.file)
			}
		}
		if files.junit != "" && a.outputPath(files.junit) == a.outputPath(files.html) {
			return misuse(cmd, "--junit and --html name the same file")
		}
		return nil
	}
	return files
}

// namesFile is false for a folder, and for a flag that was taken as the value of the one before.
func (a *app) namesFile(name string) bool {
	info, err := os.Stat(a.outputPath(name))
	return name != "" && name[0] != '-' && strings.TrimRight(name, `/\`) == name && (err != nil || !info.IsDir())
}

// forgetReports deletes the files that a run is to replace, so that no old pass outlives one that is cut short.
func (a *app) forgetReports(files *reportFiles) (err error) {
	for _, name := range []string{files.junit, files.html} {
		if info, missing := os.Lstat(a.outputPath(name)); missing == nil && info.Mode().IsRegular() {
			err = errors.Join(err, os.Remove(a.outputPath(name)))
		}
	}
	return err
}

// publish writes the files that were asked for and, under GitHub Actions, annotations and a summary.
// One that fails does not keep back the others.
func (a *app) publish(root string, summary report.Summary, files *reportFiles) error {
	if report.OnGitHub() {
		a.tellGitHub(root, summary)
	}
	return errors.Join(a.writeReport(files.junit, summary.JUnit), a.writeReport(files.html, summary.HTML))
}

func (a *app) writeReport(name string, render func() ([]byte, error)) error {
	if name == "" {
		return nil
	}
	content, err := render()
	if err == nil {
		err = replaceFile(a.outputPath(name), content)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", name, err)
	}
	a.stderr.linef("wrote %s", name)
	return nil
}

// replaceFile writes a regular file whole or not at all, and writes through a link or a device.
func replaceFile(path string, content []byte) error {
	info, err := os.Lstat(path)
	if err == nil && !info.Mode().IsRegular() {
		return os.WriteFile(path, content, 0o666)
	}
	isNew := errors.Is(err, fs.ErrNotExist)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	if err := atomic.WriteFile(path, bytes.NewReader(content)); err != nil || !isNew {
		return err
	}
	// It has the mode of the temporary file, which only its owner can read.
	return os.Chmod(path, 0o644)
}

func (a *app) tellGitHub(root string, summary report.Summary) {
	folder, err := filepath.Rel(os.Getenv("GITHUB_WORKSPACE"), root)
	if err != nil || !filepath.IsLocal(folder) {
		folder = ""
	}
	// The runner reads commands from both streams, and stdout may be JSON.
	for _, command := range summary.Annotations(filepath.ToSlash(folder)) {
		fmt.Fprintln(a.stderr, command)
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
	// A container often inherits the variable without the file, and that is no reason to fail its job.
	if err != nil {
		a.stderr.markedf(yellow, "[warning]", "the step's summary was not written: %v", err)
	}
}
