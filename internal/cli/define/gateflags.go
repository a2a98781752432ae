package define

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/cli/ui"
)

// gateFlags are the flags that blueprints declare. They are not known until the
// blueprints are loaded, so the parser accepts every unknown flag and check looks at them later.
type gateFlags struct {
	set     *pflag.FlagSet
	unknown []string
}

// bindGateFlags must come after the verb's other flags.
func bindGateFlags(env *ui.Env, cmd *cobra.Command) *gateFlags {
	flags := &gateFlags{set: cmd.Flags()}
	for _, arg := range env.Args {
		name, isFlag := strings.CutPrefix(strings.TrimSuffix(strings.TrimSuffix(arg, "=true"), "=false"), "--")
		if isFlag && blueprint.IsKebab(name) && cmd.Flags().Lookup(name) == nil && name != "help" && name != "directory" {
			cmd.Flags().Bool(name, false, "")
			cmd.Flags().Lookup(name).Hidden = true
			flags.unknown = append(flags.unknown, name)
		}
	}
	return flags
}

// given lists the switches that are on.
func (g *gateFlags) given() []string {
	var names []string
	g.set.Visit(func(flag *pflag.Flag) {
		if flag.Value.Type() == "bool" && flag.Value.String() == "true" {
			names = append(names, flag.Name)
		}
	})
	return names
}

// check refuses a flag that none of the blueprints declares. Scripts written for rcf-lite
// pass override flags to blueprints that do not use them, so those only get a warning.
func (g *gateFlags) check(definitions []*blueprint.Definition) (warnings diag.Faults, err error) {
	var declared []string
	for _, definition := range definitions {
		if definition.Gate != nil {
			declared = append(declared, definition.Gate.Flag)
		}
	}
	for _, name := range g.unknown {
		switch {
		case !g.set.Changed(name), slices.Contains(declared, name):
		case strings.HasPrefix(name, "allow-no-") && strings.HasSuffix(name, "-yet"):
			warnings = append(warnings, diag.Fault{
				File: "--" + name, Message: "is not used by any blueprint here", Fix: diag.Suggest("--"+name, dashed(declared), "leave it out"), Warning: true,
			})
		default:
			known := slices.Clone(declared)
			g.set.VisitAll(func(flag *pflag.Flag) {
				if !flag.Hidden {
					known = append(known, flag.Name)
				}
			})
			return nil, ui.Usagef("unknown flag: --%s; %s", name, diag.Suggest("--"+name, dashed(known), "no blueprint here declares it"))
		}
	}
	return warnings, nil
}

// checkAgainst runs check on a draft's blueprints and the ones being added.
func (g *gateFlags) checkAgainst(d *apply.Draft, incoming []apply.Source) error {
	definitions := d.Before().Definitions()
	for _, source := range incoming {
		definitions = append(definitions, &source.Definition)
	}
	warnings, err := g.check(definitions)
	d.Warn(warnings...)
	return err
}

func dashed(names []string) []string {
	flags := make([]string, len(names))
	for i, name := range names {
		flags[i] = "--" + name
	}
	return flags
}
