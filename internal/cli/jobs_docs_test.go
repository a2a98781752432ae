package cli

import (
	"regexp"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/testenv"
)

func TestJobsGuideWorks(t *testing.T) {
	testenv.Slow(t)
	t.Parallel()
	testenv.Program(t, "node")
	page := readPage(t, "docs/jobs/README.md")
	output := followGuide(t, regexp.MustCompile(`postgres://\S+`).ReplaceAllLiteralString(page, "'"+testenv.Postgres(t)+"'"))
	shown := regexp.MustCompile(`(?m)^\{"event".*$`).FindAllString(page, -1)
	for _, line := range append(shown, `] refreshed`, "\tsend-email\tfailed\t2\t", `{"userId":7}`, "job(s) on PostgreSQL") {
		if !regexp.MustCompile(strings.ReplaceAll(regexp.QuoteMeta(line), "…", `[^",]+`)).MatchString(output) {
			t.Fatalf("no %s in\n%s", line, output)
		}
	}
}

func TestJobsReferenceShowsRealCommands(t *testing.T) {
	for _, topic := range []string{"files", "schedules", "operating", "alerts", "http"} {
		page := "docs/jobs/" + topic + ".md"
		checkCommands(t, page, readPage(t, page))
	}
}
