//go:build unix

package cli

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/rcf/rcf/internal/testenv"
)

// converse runs rcf on a terminal. The dialogue alternates between text to wait for and text to type.
func converse(t *testing.T, args []string, dialogue ...string) (code int, screen string) {
	cmd := exec.CommandContext(t.Context(), "rcf", args...)
	cmd.Env = append(cmd.Environ(), "TERM=xterm", "NO_COLOR=1")
	terminal, err := pty.Start(cmd)
	testenv.Must(t, err)
	defer terminal.Close()
	var seen strings.Builder
	for output := bufio.NewReader(terminal); ; {
		char, err := output.ReadByte()
		if err != nil {
			break
		}
		if seen.WriteByte(char); len(dialogue) > 0 && strings.HasSuffix(seen.String(), dialogue[0]) {
			_, err := terminal.WriteString(dialogue[1])
			testenv.Must(t, err)
			dialogue = dialogue[2:]
		}
	}
	_ = cmd.Wait() // the caller checks the exit code
	if len(dialogue) > 0 {
		t.Fatalf("never saw %q in:\n%s", dialogue[0], seen.String())
	}
	return cmd.ProcessState.ExitCode(), seen.String()
}

func TestPrompts(t *testing.T) {
	dir := t.TempDir()
	testenv.Tree{"billing/blueprint.json": `{"slug": "billing", "version": "1.0.0", "elicits": [
		{"id": "currency", "prompt": "Which currency?", "kind": "enum", "options": ["EUR", "GBP"]},
		{"id": "rounding", "prompt": "How to round?", "kind": "string", "default": "even"}]}`}.Write(t, dir)
	add := []string{"-C", dir, "define", "blueprint", "add", "./billing"}
	recorded := func() string {
		return testenv.ReadTree(t, filepath.Join(dir, "rcf"))["blueprints/billing.applied.json"]
	}

	if code, screen := converse(t, []string{"-C", dir, "init"}, "]: ", "Shop\r"); code != 0 || !strings.Contains(screen, "[init] created the project 'Shop'") {
		t.Errorf("init: exit %d\n%s", code, screen)
	}
	if code, screen := converse(t, add, "(EUR, GBP): ", "\x03"); code != 1 || recorded() != "" {
		t.Errorf("Ctrl-C: exit %d\n%s", code, screen)
	}
	code, screen := converse(t, add, "(EUR, GBP): ", "USD\r", "(EUR, GBP): ", "GBP\r")
	if code != 0 || !strings.Contains(screen, `"USD" is not an option`) || strings.Contains(screen, "round") || !strings.Contains(recorded(), `"currency": "GBP"`) {
		t.Errorf("no default: exit %d\n%s", code, screen)
	}
	code, screen = converse(t, append(add, "--interactive"), "[GBP]: ", "\r", "[even]: ", "up\r")
	if code != 0 || !strings.Contains(recorded(), `"currency": "GBP"`) || !strings.Contains(recorded(), `"rounding": "up"`) {
		t.Errorf("--interactive: exit %d\n%s", code, screen)
	}
}
