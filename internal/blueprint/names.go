package blueprint

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
)

// ProbesFolder holds a blueprint's probes.
const ProbesFolder = "contributions/probes"

// IsProbeScript reports whether a file is a probe.
func IsProbeScript(name string) bool {
	return path.Dir(name) == ProbesFolder && path.Ext(name) == ".txtar"
}

// IsPage reports whether a file is documentation for people.
func IsPage(name string) bool { return extension(name) == ".md" }

// IsChangelog reports whether a file is the blueprint's changelog.
func IsChangelog(name string) bool {
	stem := strings.TrimSuffix(strings.TrimSuffix(strings.ToLower(name), ".md"), ".txt")
	return stem == "changelog" || stem == "changes"
}

// IsLitter reports whether a file looks like one that an editor, a merge tool or a file browser left behind.
func IsLitter(name string) bool {
	base := strings.ToLower(path.Base(name))
	return slices.Contains([]string{".orig", ".rej", ".bak", ".old", ".swp", ".tmp", ".pyc"}, path.Ext(base)) ||
		strings.HasSuffix(base, "~") || strings.HasPrefix(base, "#") && strings.HasSuffix(base, "#") ||
		base == "thumbs.db" || base == "desktop.ini" || strings.HasSuffix(base, ":zone.identifier")
}

// WindowsProblem says why Windows cannot have a file or folder with this name, or returns "".
func WindowsProblem(name string) string {
	if i := strings.IndexFunc(name, func(r rune) bool { return r < ' ' || strings.ContainsRune(`<>:"|?*\`, r) }); i >= 0 {
		return fmt.Sprintf("Windows does not allow %q in a name", name[i:i+1])
	}
	if strings.HasSuffix(name, ".") || strings.HasSuffix(name, " ") {
		return "Windows does not allow a name to end in a dot or a space"
	}
	stem, _, _ := strings.Cut(name, ".")
	device := strings.ToUpper(strings.TrimRight(stem, " "))
	isPort := (strings.HasPrefix(device, "COM") || strings.HasPrefix(device, "LPT")) && slices.Contains(strings.Split("123456789¹²³", ""), device[3:])
	if isPort || slices.Contains([]string{"CON", "PRN", "AUX", "NUL", "CONIN$", "CONOUT$"}, device) {
		return "Windows reserves the name " + device + " for a device"
	}
	return ""
}

// NameFaults lists the names that would keep a project with this blueprint from being cloned on Windows.
func (b *Blueprint) NameFaults() diag.Faults {
	var faults diag.Faults
	if problem := WindowsProblem(b.Slug); problem != "" && IsKebab(b.Slug) {
		faults = append(faults, diag.Fault{File: DefinitionFile, Field: "slug", Rule: "name", Message: problem, Fix: "choose another slug"})
	}
	problems := map[string]string{}
	for name := range b.Files {
		for ; name != "."; name = path.Dir(name) {
			if problem := WindowsProblem(path.Base(name)); problem != "" {
				problems[name] = problem
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(problems)) {
		faults = append(faults, diag.Fault{File: name, Rule: "name", Message: problems[name], Fix: "rename it"})
	}
	return faults.Under(b.Name)
}
