package sandbox

import (
	"errors"
	"strings"
	"testing"

	"github.com/rcf/rcf/internal/probes/worker/kits"
	"github.com/rcf/rcf/internal/testenv"
)

func TestVet(t *testing.T) {
	dir := t.TempDir()
	testenv.Tree{
		"bare.sh":      "#!/bin/sh\nset -e\nexport PYTHONPATH=src\nexec celery -A app worker \"$@\"",
		"by-path.sh":   "PYTHONPATH=src .venv/bin/celery worker",
		"appends.sh":   `PYTHONPATH="${PYTHONPATH}:src" .venv/bin/celery worker`,
		"prepends.sh":  `PYTHONPATH=src:$PYTHONPATH .venv/bin/celery worker`,
		"new-path.sh":  "PATH=/opt/bin:$PATH\nunset PYTHONPATH\ncelery worker",
		"sources.sh":   ". ./vars.sh\nuv run celery worker",
		"vars.sh":      "export PYTHONPATH=src",
		"dotenv.sh":    "export $(cat .env)\n.venv/bin/celery worker",
		"loop.sh":      "sh loop.sh",
		"manage.py":    "#!/usr/bin/env python3\n",
		"isolated.py":  "#!/usr/bin/python3 -sE\n",
		"package.json": `{"scripts": {"start": "cross-env NODE_OPTIONS=--x node main.js", "premigrate": "prisma generate", "migrate": "node m.js", "own": "NODE_OPTIONS= /usr/bin/node a.js"}}`,
	}.Write(t, dir)
	for stack, cases := range map[string]map[string]string{
		"celery": {
			"celery -A app worker -E -l $LEVEL":        "sure",
			"PYTHONPATH=src .venv/bin/celery worker":   "sure",
			"cd backend && python3.12 -u -m celery -I": "sure",
			"poetry run celery worker":                 "sure",
			"./manage.py rqworker":                     "sure",
			"./bare.sh":                                "sure",
			"bash -eo pipefail appends.sh":             "sure",
			"sh -c 'PYTHONPATH=x celery worker'":       "sure",
			"sh prepends.sh":                           "doubt",
			"sh dotenv.sh":                             "doubt",
			"sh loop.sh":                               "doubt",
			"sh missing.sh":                            "doubt",
			"bash -lc 'celery worker'":                 "doubt",
			"$CELERY worker":                           "doubt",
			"python $FLAGS -m celery":                  "doubt",
			"docker compose up worker":                 "doubt",
			"celery worker -n $(curl example)":         "doubt",
			"env -u PYTHONPATH celery worker":          "doubt",
			"sh by-path.sh":                            "drop",
			"sh new-path.sh":                           "drop",
			"sh sources.sh":                            "drop",
			"python -W ignore -uI -m celery":           "drop",
			"./isolated.py":                            "drop",
			"env -i celery worker":                     "drop",
		},
		"bullmq": {
			"npm start": "sure", "npx tsx main.ts": "sure", "node -I x.js": "sure",
			"npm run migrate": "doubt", "npm run missing": "doubt", "bun main.ts": "doubt", "npm run own": "drop",
		},
	} {
		kit, err := kits.Open(stack, nil)
		testenv.Must(t, err)
		for command, want := range cases {
			plan, err := Vet(command, dir, "", kit, "/shims")
			got := "sure"
			if _, isDropped := errors.AsType[*DropError](err); isDropped {
				got = "drop"
			} else if testenv.Must(t, err); plan.Doubt != "" {
				got = "doubt"
			}
			if got != want || got == "sure" && len(plan.Launches) == 0 || strings.Contains(plan.Doubt, unknown) {
				t.Errorf("%s: got %s, want %s: %v %+v", command, got, want, err, plan)
			}
		}
	}
}

func TestVetPutsTheKitBack(t *testing.T) {
	kit, err := kits.Open("celery", nil)
	testenv.Must(t, err)
	for command, want := range map[string]string{
		"PYTHONPATH=src celery worker":        "PYTHONPATH=src exec /shims/rcf-with-kit celery worker",
		"env A=b celery worker":               "exec env A=b /shims/rcf-with-kit celery worker",
		"cd app && celery beat & exec celery": "cd app && /shims/rcf-with-kit celery beat & exec /shims/rcf-with-kit celery",
	} {
		if plan, err := Vet(command, t.TempDir(), "", kit, "/shims"); err != nil || plan.Line != want {
			t.Errorf("%s: got %q, %v", command, plan.Line, err)
		}
	}
}
