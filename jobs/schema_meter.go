package jobs

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// validationBudget is roughly the bytes that checking one input may allocate.
const validationBudget = 256 << 20

var errTooCostly = errors.New("takes too much work to check against its schema; make it smaller or less deeply nested")

// A meter bounds one validation at a time. The validator cannot be stopped and collects every
// fault, so a guard is put in front of each schema that applies to an item or a member.
type meter struct {
	mu    sync.Mutex
	spent int
	// faults has an element for each array or object that is being checked, with the first fault under each guard.
	faults []map[*guard]error
}

func (m *meter) run(validate func() error) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer func() {
		if m.faults = nil; m.spent > validationBudget && recover() != nil {
			err = errTooCostly
		}
	}()
	m.spent, m.faults = 0, append(m.faults, nil)
	return validate()
}

func (m *meter) spend(cost int) {
	if m.spent += cost; m.spent > validationBudget {
		panic(errTooCostly)
	}
}

type guard struct {
	meter  *meter
	schema *jsonschema.Schema
	// decisive is set if one fault decides for all the items or members, so the rest can be skipped.
	decisive bool
}

func (g *guard) Validate(ctx jsonschema.ValidationContext, value any) error {
	m, depth := g.meter, len(g.meter.faults)
	if fault := m.faults[depth-1][g]; fault != nil {
		return fault
	}
	m.spend(100 + depth*depth)
	m.faults = append(m.faults, nil)
	err := ctx.Validate(g.schema, "", value, "")
	m.faults = m.faults[:depth]
	if fault, failed := errors.AsType[*jsonschema.ValidationError](err); failed {
		// The validator builds a fault's location by copying it at each level.
		m.spend(300 + len(fault.InstanceLocation) + depth*len(fault.KeywordLocation))
		if g.decisive {
			if m.faults[depth-1] == nil {
				m.faults[depth-1] = map[*guard]error{}
			}
			m.faults[depth-1][g] = err
		}
	}
	return err
}

// attach puts guards into s and the schemas below it. The drafts' own schemas are shared, and are left alone.
func (m *meter) attach(s *jsonschema.Schema, seen map[*jsonschema.Schema]bool) {
	if s == nil || seen[s] || strings.Contains(s.Location, "://json-schema.org/") {
		return
	}
	seen[s] = true
	sameValue := []*jsonschema.Schema{s.Ref, s.RecursiveRef, s.DynamicRef, s.Not, s.If, s.Then, s.Else}
	for _, dependency := range s.Dependencies {
		if schema, ok := dependency.(*jsonschema.Schema); ok {
			sameValue = append(sameValue, schema)
		}
	}
	for _, next := range slices.Concat(sameValue, s.AllOf, s.AnyOf, s.OneOf, slices.Collect(maps.Values(s.DependentSchemas))) {
		m.attach(next, seen)
	}

	guarded := func(below *jsonschema.Schema, decisive bool) *jsonschema.Schema {
		if below == nil {
			return nil
		}
		m.attach(below, seen)
		return &jsonschema.Schema{
			Location: below.Location, Extensions: map[string]jsonschema.ExtSchema{"guard": &guard{m, below, decisive}},
			MinProperties: -1, MaxProperties: -1, MinItems: -1, MaxItems: -1, MinLength: -1, MaxLength: -1,
		}
	}
	s.Items2020, s.PropertyNames, s.Contains = guarded(s.Items2020, true), guarded(s.PropertyNames, true), guarded(s.Contains, false)
	s.UnevaluatedItems, s.UnevaluatedProperties = guarded(s.UnevaluatedItems, true), guarded(s.UnevaluatedProperties, true)
	for _, field := range []*any{&s.Items, &s.AdditionalItems, &s.AdditionalProperties} {
		if below, ok := (*field).(*jsonschema.Schema); ok {
			*field = guarded(below, true)
		}
	}
	tuple, _ := s.Items.([]*jsonschema.Schema)
	for _, list := range [][]*jsonschema.Schema{tuple, s.PrefixItems} {
		for i, below := range list {
			list[i] = guarded(below, true)
		}
	}
	for name, below := range s.Properties {
		s.Properties[name] = guarded(below, true)
	}
	for pattern, below := range s.PatternProperties {
		s.PatternProperties[pattern] = guarded(below, true)
	}
}
