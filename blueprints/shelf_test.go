package blueprints_test

import (
	"cmp"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/rcf/rcf/blueprints"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/probes"
)

func load(t *testing.T, slug string) *blueprint.Blueprint {
	t.Helper()
	folder, ok := blueprint.NewShelf(blueprints.Files).Folder(slug)
	if !ok {
		t.Fatalf("%s is not on the shelf", slug)
	}
	bp, err := blueprint.Load(slug, folder)
	if err != nil {
		t.Fatal(err)
	}
	return bp
}

// forEach checks every folder, since the shelf's own list leaves out one that does not parse.
func forEach(t *testing.T, check func(*testing.T, *blueprint.Blueprint)) {
	t.Helper()
	folders, err := fs.ReadDir(blueprints.Files, ".")
	if err != nil || len(folders) == 0 {
		t.Fatalf("the shelf has %d folders: %v", len(folders), err)
	}
	for _, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) { check(t, load(t, folder.Name())) })
	}
}

func TestLoadsWithoutFaultOrWarning(t *testing.T) {
	forEach(t, func(t *testing.T, bp *blueprint.Blueprint) {
		if bp.Slug != bp.Name {
			t.Errorf("the slug is %q", bp.Slug)
		}
		documents, faults := bp.Documents(bp.Slug)
		for _, fault := range faults {
			t.Error(fault)
		}
		files, _ := fs.Glob(blueprints.Files, bp.Slug+"/contributions/*/*.json")
		if len(documents) != len(files) {
			t.Errorf("%d documents are listed, of %d files", len(documents), len(files))
		}
	})
}

func TestIDsAreUniqueAcrossTheShelf(t *testing.T) {
	owners := map[string]string{}
	forEach(t, func(t *testing.T, bp *blueprint.Blueprint) {
		var ids []string
		for _, contribution := range bp.Contributions {
			ids = append(ids, contribution.ID)
		}
		for _, criterion := range bp.Criteria() {
			ids = append(ids, criterion.ID)
		}
		for _, id := range ids {
			if owner, taken := owners[blueprint.IDKey(id)]; taken {
				t.Errorf("%s is also in %s", id, owner)
			}
			owners[blueprint.IDKey(id)] = bp.Slug
		}
	})
}

func TestAppliesWithNoQuestionAsked(t *testing.T) {
	forEach(t, func(t *testing.T, bp *blueprint.Blueprint) {
		for _, elicit := range bp.Elicits {
			if !blueprint.IsKebab(elicit.ID) || elicit.Default == nil {
				t.Fatalf("%s must be in kebab case and have a default", elicit.ID)
			}
			if _, problem := elicit.Read(elicit.Default.Text); problem != nil {
				t.Errorf("the default of %s: %s", elicit.ID, problem.Message)
			}
		}
		for _, capability := range bp.Wants() {
			if len(blueprint.NewShelf(blueprints.Files).Providers(capability)) == 0 {
				t.Errorf("nothing on the shelf provides %s", capability)
			}
		}
	})
}

func TestQueueProvidersStateTheirLimitsAndExcludeEachOther(t *testing.T) {
	providers := blueprint.NewShelf(blueprints.Files).Providers("queue")
	if len(providers) != 3 {
		t.Fatalf("the providers are %v", providers)
	}
	for _, slug := range providers {
		bp := load(t, slug)
		for _, name := range []string{"maxAttempts", "timeoutMs", "messageBytes"} {
			if bp.Limits[name] == (blueprint.Limit{}) {
				t.Errorf("%s states no %s", slug, name)
			}
		}
		if !slices.ContainsFunc(bp.Contributions, func(c blueprint.Contribution) bool { return c.Claims() && c.Topic == "deliverySemantics" }) {
			t.Errorf("%s does not decide deliverySemantics", slug)
		}
	}
}

func TestRecoveryBlueprintsHaveACriterionForEachRuleAndAGateOfTheirOwn(t *testing.T) {
	taken := map[string]bool{}
	for slug, rules := range map[string]int{"jobs-catch-up": 5, "jobs-failure-alerts": 6, "jobs-run-safety": 6, "jobs-recovery": 11} {
		bp := load(t, slug)
		// A rule's clauses that no probe can see are further criteria, numbered from 2.
		first := slices.DeleteFunc(bp.Criteria(), func(c blueprint.Criterion) bool { return !strings.HasSuffix(c.ID, "-1") })
		if len(first) != rules {
			t.Errorf("%s has %d rules, want %d", slug, len(first), rules)
		}
		if !slices.Equal(bp.Requires(), []string{"backgroundJobs"}) || taken[bp.Gate.Flag] || taken[bp.Gate.Tag] {
			t.Fatalf("%s has the gate %+v", slug, bp.Gate)
		}
		taken[bp.Gate.Flag], taken[bp.Gate.Tag] = true, true
	}
}

// Projects that rcf-lite wrote cite these ids.
func TestJobsBackgroundKeepsItsIDs(t *testing.T) {
	want := []string{
		"TAC-3101-jobs-background-job-definition", "TAC-3102-jobs-background-scheduler", "TAC-3103-jobs-background-run-log",
		"ADR-3101-jobs-background-model", "ADR-3102-jobs-background-scheduler-mode",
		"ADR-3103-jobs-background-requires-applied-capabilities", "ADR-3104-jobs-background-timeout-floor",
	}
	for n := range 6 {
		want = append(want, fmt.Sprintf("jobs-background-REQ-%03d", n+1))
	}
	for n := range 9 {
		want = append(want, fmt.Sprintf("jobs-background-US-%d", 30101+n))
	}
	var got []string
	for _, contribution := range load(t, "jobs-background").Contributions {
		got = append(got, contribution.ID)
	}
	slices.Sort(got)
	slices.Sort(want)
	if !slices.Equal(got, want) {
		t.Errorf("the ids are\n%q\nwant\n%q", got, want)
	}
}

func TestReadmeAgreesWithTheDefinition(t *testing.T) {
	forEach(t, func(t *testing.T, bp *blueprint.Blueprint) {
		facts := slices.Concat(bp.Capabilities, bp.Requires())
		if bp.Gate != nil {
			facts = append(facts, "--"+bp.Gate.Flag, "["+bp.Gate.Tag+"]")
		}
		for _, elicit := range bp.Elicits {
			facts = append(facts, fmt.Sprintf("| `%s` | `%s` |", elicit.ID, cmp.Or(elicit.Default.Text, `""`)))
		}
		for name, limit := range bp.Limits {
			if limit.Answer == "" {
				facts = append(facts, fmt.Sprintf("| `%s` | %d ", name, limit.Value))
			}
		}
		for _, fact := range facts {
			if !strings.Contains(string(bp.Files["README.md"]), fact) {
				t.Errorf("README.md lacks %q", fact)
			}
		}
	})
}

func TestPagesCiteOnlyCriteriaThatExist(t *testing.T) {
	forEach(t, func(t *testing.T, bp *blueprint.Blueprint) {
		for _, page := range []string{"README.md", "guide.md"} {
			if len(bp.Files[page]) == 0 {
				t.Errorf("there is no %s", page)
			}
			for _, id := range regexp.MustCompile(`AC-[\w-]+`).FindAllString(string(bp.Files[page]), -1) {
				if !slices.ContainsFunc(bp.Criteria(), func(c blueprint.Criterion) bool { return c.ID == id }) {
					t.Errorf("%s cites %s", page, id)
				}
			}
		}
	})
}

func TestPagesNameEachProbeAndEachCriterionThatHasNone(t *testing.T) {
	forEach(t, func(t *testing.T, bp *blueprint.Blueprint) {
		suite := probes.Read(bp)
		var covered []string
		for _, probe := range suite.Probes {
			covered = append(covered, probe.Anchors...)
			if !strings.Contains(string(bp.Files["README.md"])+string(bp.Files["guide.md"]), "`"+probe.Name+"`") {
				t.Errorf("neither page names the probe %s", probe.Name)
			}
		}
		for _, criterion := range suite.Criteria {
			if !slices.Contains(covered, criterion.ID) && !strings.Contains(string(bp.Files["guide.md"]), "`"+criterion.ID+"`") {
				t.Errorf("guide.md does not say that no probe covers %s", criterion.ID)
			}
		}
	})
}
