package apply

import (
	"maps"
	"slices"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// Pin chooses the blueprint that should fill a companion role.
func (d *Draft) Pin(role, slug string) error {
	if err := d.before.Pins.Faults.Err(); err != nil {
		return err
	}
	if !d.after.CanFill(role, slug) {
		return diag.Inputf("no applied, library or shelf blueprint named %q fills the role %q; apply one that lists it in providesRoles", slug, role)
	}
	if d.after.Pins.Roles[role].Provider != slug {
		d.after.Pins.Roles[role] = project.Pin{Provider: slug, PinnedAt: blueprint.Timestamp(d.now)}
		d.savePins()
	}
	return nil
}

// Unpin removes that choice.
func (d *Draft) Unpin(role string) error {
	if err := d.before.Pins.Faults.Err(); err != nil {
		return err
	}
	if _, isPinned := d.after.Pins.Roles[role]; !isPinned {
		fix := "no role is pinned"
		if roles := slices.Sorted(maps.Keys(d.after.Pins.Roles)); roles != nil {
			fix = "the pinned roles are " + strings.Join(roles, ", ")
		}
		return diag.Inputf("the role %q is not pinned; %s", role, fix)
	}
	delete(d.after.Pins.Roles, role)
	d.savePins()
	return nil
}

// dropDeadPins unpins the roles whose provider the change takes away.
func (d *Draft) dropDeadPins() {
	for _, role := range slices.Sorted(maps.Keys(d.after.Pins.Roles)) {
		slug := d.after.Pins.Roles[role].Provider
		if d.before.CanFill(role, slug) && !d.after.CanFill(role, slug) && d.Unpin(role) == nil {
			d.note("the role %s is no longer pinned to %s", role, slug)
		}
	}
}

func (d *Draft) savePins() {
	d.files[project.PinsPath] = d.after.Pins.Encode()
	if len(d.after.Pins.Roles) == 0 {
		d.files[project.PinsPath] = nil
	}
}
