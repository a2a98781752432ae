package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kballard/go-shellquote"
	"mvdan.cc/sh/v3/syntax"

	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/probes/worker/kits"
)

const (
	maxNesting     = 8
	maxScriptBytes = 1 << 20
	// unknown stands for a part of a word that the shell works out when it runs.
	unknown = "\x00"
	// harmless are the commands that neither start a program nor use the network.
	harmless = ": [ basename break cat continue date dirname echo exit false hostname kill mkdir nproc printf pwd read readlink realpath return rm set shift sleep test touch true ulimit umask wait"
	shells   = "sh bash dash ash zsh"
)

// A Plan is what reading a command has shown.
type Plan struct {
	// Line is the command for sh -c, changed so that the kit is put back.
	Line string
	// Doubt says why the command may start a program without the kit. It is empty if it cannot.
	Doubt string
	// NeedsShims is set if the folder of [WriteShims] must come first on PATH.
	NeedsShims bool
	// Background counts the commands that it starts with &.
	Background int
	// Launches are harmless calls of the command's launchers. Each should load the kit.
	Launches []Launch
}

// A Launch is a call of a launcher that makes it start and do nothing.
type Launch struct {
	Dir  string
	Args []string
}

// A DropError means that a command would certainly run the worker without the kit.
type DropError struct{ Why, Fix string }

func (e *DropError) Error() string { return e.Why }

// Parse reads a shell command.
func Parse(command string) (*syntax.File, error) {
	file, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return nil, fmt.Errorf("the command %s is not valid shell: %w", command, err)
	}
	return file, nil
}

// Vet reads a command, and the scripts that it runs, without running any of them.
// The command is to start in dir with this PATH, and shims is the folder of [WriteShims].
func Vet(command, dir, path string, kit *kits.Kit, shims string) (Plan, error) {
	file, err := Parse(command)
	if err != nil {
		return Plan{}, err
	}
	v := &vetting{kit: kit, path: path}
	v.script(file, &place{dir: dir, name: "the command", isTop: true})
	if v.dropped != nil {
		return Plan{}, v.dropped
	}
	for _, at := range slices.Backward(v.programsAt) {
		command = command[:at] + shellquote.Join(filepath.Join(shims, withKit)) + " " + command[at:]
	}
	// A single command replaces the shell, so that it gets the signals as it does in production.
	if len(file.Stmts) == 1 && !file.Stmts[0].Background {
		if call, isCall := file.Stmts[0].Cmd.(*syntax.CallExpr); isCall && len(call.Args) > 0 && call.Args[0].Lit() != "exec" {
			at := call.Args[0].Pos().Offset()
			command = command[:at] + "exec " + command[at:]
		}
	}
	v.plan.Line, v.plan.NeedsShims = command, v.plan.NeedsShims || v.plan.Doubt != ""
	return v.plan, nil
}

type vetting struct {
	kit     *kits.Kit
	path    string
	plan    Plan
	dropped *DropError
	// programsAt are the offsets in the command where a program's name starts.
	programsAt []uint
}

// A place is a script, and what it has done to its environment so far.
type place struct {
	// dir is unknown after a cd that cannot be followed.
	name, dir string
	depth     int
	// isTop is set for the command itself, which rcf can change.
	isTop bool
	// replaced is set once the kit's variable is overwritten, and shifted once something is put before the kit.
	replaced, shifted, pathChanged bool
}

func (v *vetting) doubt(format string, args ...any) {
	v.plan.Doubt = cmp.Or(v.plan.Doubt, strings.ReplaceAll(fmt.Sprintf(format, args...), unknown, "$..."))
}

func (v *vetting) drop(why, fix string) {
	v.dropped = cmp.Or(v.dropped, &DropError{strings.ReplaceAll(why, unknown, "$..."), fix})
}

func (v *vetting) script(file *syntax.File, at *place) {
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Stmt:
			if node.Background {
				v.plan.Background++
			}
		case *syntax.DeclClause:
			v.assignAll(node.Args, at)
		case *syntax.CallExpr:
			v.assignAll(node.Assigns, at)
			v.call(node.Args, at)
		}
		return true
	})
	slices.Sort(v.programsAt)
}

func (v *vetting) assignAll(assignments []*syntax.Assign, at *place) {
	for _, assignment := range assignments {
		if assignment.Name == nil {
			if !strings.HasPrefix(text(assignment.Value), "-") {
				at.shifted, at.pathChanged = true, true
			}
		} else if !assignment.Naked {
			v.assign(assignment.Name.Value, source(assignment.Value), at)
		}
	}
}

func (v *vetting) assign(name, value string, at *place) {
	switch name {
	case "PATH":
		at.pathChanged = true
	case v.kit.Runtime.Variable:
		value = strings.NewReplacer(`"`, "", "{", "").Replace(value)
		at.shifted = at.shifted || !strings.HasPrefix(value, "$"+name)
		at.replaced = at.replaced || !strings.Contains(value, "$"+name)
	}
}

func (v *vetting) call(args []*syntax.Word, at *place) {
	for ; len(args) > 0; args = args[1:] {
		word := text(args[0])
		if name, _, isAssignment := strings.Cut(word, "="); isAssignment && syntax.ValidName(name) {
			_, value, _ := strings.Cut(source(args[0]), "=")
			v.assign(name, value, at)
		} else if word == "-i" || word == "-" || word == "--ignore-environment" {
			v.drop(at.name+" clears the environment, which drops the kit", "remove env -i, and put the variables in worker.env")
		} else if !isOneOf(filepath.Base(word), "exec env cross-env command nohup") {
			break
		}
	}
	if len(args) == 0 {
		return
	}
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = text(arg)
	}
	if v.builtin(words, at) {
		return
	}
	inner := *at
	if at.isTop && !strings.HasPrefix(words[0], "-") {
		v.programsAt = append(v.programsAt, args[0].Pos().Offset())
		inner.replaced, inner.shifted = false, false
	}
	v.program(nil, words, inner)
}

func (v *vetting) builtin(words []string, at *place) bool {
	switch last := words[len(words)-1]; words[0] {
	case "cd":
		at.dir = at.locate(last)
	case "unset":
		for _, name := range words[1:] {
			v.assign(name, "", at)
		}
	case "trap":
		v.nested(words[min(1, len(words)-1)], at.name, at)
	case ".", "source":
		v.scriptFile(last, at)
	default:
		return isOneOf(words[0], harmless)
	}
	return true
}

// program vets one call. runner holds the words, such as "uv run", that came before it.
func (v *vetting) program(runner, words []string, at place) {
	runtime := v.kit.Runtime
	name := strings.TrimRight(filepath.Base(words[0]), "0123456789.")
	for _, known := range runtime.Runners {
		if count := len(strings.Fields(known)); len(words) > count && strings.Join(words[:count], " ") == known {
			v.program(words[:count], words[count:], at)
			return
		}
	}
	idle, isLauncher := v.kit.Launchers()[name]
	switch {
	case strings.Contains(words[0], unknown):
		v.doubt("%s runs %s, which is not known until it runs", at.name, words[0])
	case isLauncher:
		v.launcher(runner, words, idle, at)
	case slices.Contains(runtime.PackageScripts, name):
		v.packageScript(words, at)
	case isOneOf(name, shells):
		v.shell(words, at)
	default:
		v.executable(runner, words, at)
	}
}

func (v *vetting) launcher(runner, words, idle []string, at place) {
	runtime := v.kit.Runtime
	if _, isInterpreter := runtime.Programs[strings.TrimRight(filepath.Base(words[0]), "0123456789.")]; isInterpreter {
		v.flags(words, at)
	}
	_, hasShim := v.kit.Launchers()[words[0]]
	isPutBack := hasShim && !at.pathChanged && (runner == nil || len(runtime.PackageScripts) > 0)
	switch {
	case at.replaced && !isPutBack:
		v.drop(fmt.Sprintf("%s sets %s and then runs %s, which drops the kit", at.name, runtime.Variable, words[0]),
			fmt.Sprintf(`keep the old value at its start: %s="$%[1]s%s..."`, runtime.Variable, runtime.Separator))
	case at.shifted && !isPutBack:
		v.doubt("%s may change %s before it runs %s", at.name, runtime.Variable, words[0])
	case at.pathChanged && !strings.Contains(words[0], "/"):
		v.doubt("%s changes PATH, so rcf cannot tell which %s it runs", at.name, words[0])
	case strings.Contains(at.dir, unknown) && (!hasShim || runner != nil):
		v.doubt("%s runs %s in a folder that is not known until it runs", at.name, words[0])
	default:
		dir := at.dir
		if strings.Contains(dir, unknown) {
			dir = ""
		}
		v.plan.Launches = append(v.plan.Launches, Launch{dir, slices.Concat(runner, words[:1], idle)})
	}
}

// flags vets an interpreter's own flags, which end at its script or module.
func (v *vetting) flags(words []string, at place) {
	if v.kit.Runtime.DroppingFlag == "" {
		return
	}
	for i, flag := range words[1:] {
		switch {
		case v.kit.Runtime.DropsKit(flag):
			v.drop(fmt.Sprintf("%s runs %s with %s, which drops the kit", at.name, words[0], flag), "leave that flag out of the command in worker.commands")
		case strings.HasPrefix(flag, unknown):
			v.doubt("%s gives %s flags that are not known until it runs", at.name, words[0])
		case flag == "-m" || flag == "-c" || !strings.HasPrefix(flag, "-") && !isOneOf(words[i], "-X -W"):
			return
		}
	}
}

func (v *vetting) shell(words []string, at place) {
	for i, word := range words[1:] {
		isFlag := strings.HasPrefix(word, "-")
		switch {
		case isFlag && (strings.ContainsAny(word, "li") || strings.HasPrefix(word, "--")):
			v.doubt("%s starts a shell with %s, which may run a profile", at.name, word)
		case isFlag && strings.HasSuffix(word, "c") && i+2 < len(words):
			v.nested(words[i+2], at.name, &at)
			return
		case !isFlag && (i == 0 || !strings.HasSuffix(words[i], "o")):
			v.scriptFile(word, &at)
			return
		}
	}
	v.doubt("%s starts a shell that reads its commands from elsewhere", at.name)
}

// executable vets a program that is no launcher, by its #! line.
func (v *vetting) executable(runner, words []string, at place) {
	file := at.locate(words[0])
	if !strings.Contains(words[0], "/") {
		file = lookPath(words[0], v.path)
	}
	content, _ := readScript(file) // what cannot be read is a doubt
	line, _, _ := bytes.Cut(content, []byte("\n"))
	line, isScript := bytes.CutPrefix(line, []byte("#!"))
	interpreter := strings.Fields(strings.NewReplacer("/usr/bin/env -S ", "", "/usr/bin/env ", "").Replace(string(line)))
	if at.depth++; !isScript || len(interpreter) == 0 || at.depth > maxNesting || at.pathChanged && !strings.Contains(words[0], "/") {
		v.doubt("%s runs %s, and rcf cannot tell what that starts", at.name, words[0])
		return
	}
	v.program(runner, append(interpreter, file), at)
}

func (v *vetting) packageScript(words []string, at place) {
	var manifest struct{ Scripts map[string]string }
	content, _ := readScript(at.locate("package.json"))
	_ = json.Unmarshal(jsondoc.Text(content), &manifest) // a script that is not found is a doubt
	rest := slices.DeleteFunc(slices.Clone(words[1:]), func(word string) bool { return isOneOf(word, "run run-script -s --silent") })
	if len(rest) == 0 || manifest.Scripts[rest[0]] == "" || len(rest) > 1 && rest[1] != "--" {
		v.doubt("rcf cannot find what %s runs", strings.Join(words, " "))
		return
	}
	v.path = at.locate("node_modules/.bin") + string(os.PathListSeparator) + v.path
	at.shifted = true // a package manager's own settings may set the variable
	for _, name := range []string{"pre" + rest[0], rest[0], "post" + rest[0]} {
		own := at
		v.nested(manifest.Scripts[name], "the script "+name+" in package.json", &own)
	}
}

func (v *vetting) scriptFile(name string, at *place) {
	content, err := readScript(at.locate(name))
	if err != nil {
		v.doubt("%s runs %s, which rcf cannot read", at.name, name)
		return
	}
	v.nested(string(content), filepath.Base(name), at)
}

// nested vets a script that rcf cannot change. What it does to the environment stays in at.
func (v *vetting) nested(script, name string, at *place) {
	v.plan.NeedsShims = true
	file, err := syntax.NewParser().Parse(strings.NewReader(script), name)
	if err != nil || at.depth >= maxNesting || strings.Contains(script, unknown) {
		v.doubt("rcf cannot read the commands in %s", name)
		return
	}
	outer := *at
	at.name, at.depth, at.isTop = name, at.depth+1, false
	v.script(file, at)
	at.name, at.depth, at.isTop = outer.name, outer.depth, outer.isTop
}

func (p place) locate(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(p.dir, name)
}

func lookPath(name, path string) string {
	for _, dir := range filepath.SplitList(path) {
		if info, err := os.Stat(filepath.Join(dir, name)); err == nil && info.Mode().IsRegular() {
			return filepath.Join(dir, name)
		}
	}
	return ""
}

func readScript(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return nil, cmp.Or(err, os.ErrInvalid)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, maxScriptBytes))
}

func isOneOf(word, list string) bool { return slices.Contains(strings.Fields(list), word) }

// text is a word's value, with unknown for each part that is expanded.
func text(word *syntax.Word) string {
	if word == nil {
		return ""
	}
	var value strings.Builder
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			value.WriteString(strings.ReplaceAll(part.Value, `\`, ""))
		case *syntax.SglQuoted:
			value.WriteString(part.Value)
		case *syntax.DblQuoted:
			value.WriteString(text(&syntax.Word{Parts: part.Parts}))
		default:
			value.WriteString(unknown)
		}
	}
	return value.String()
}

// source is a word as it is written.
func source(word *syntax.Word) string {
	var written strings.Builder
	if word != nil {
		_ = syntax.NewPrinter().Print(&written, word) // a builder takes all writes
	}
	return written.String()
}
