package apply

import (
	"cmp"
	"maps"
	"slices"

	"github.com/rcf/rcf/internal/apply/merge"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
	"github.com/rcf/rcf/internal/project"
)

// A Source is a blueprint and where it came from.
type Source struct {
	*blueprint.Blueprint
	Origin project.Origin
	// Previous, if set, is the version that is applied now, fetched because the copy has lost files.
	Previous blueprint.Files

	// inventory is set if the files are known to be a part of the blueprint that it describes.
	inventory *blueprint.Inventory
}

// A Request asks for blueprints to be applied or updated.
type Request struct {
	Sources []Source
	// Namespace stamps bare ids in place of the slug.
	Namespace string
	// Answers are in order of precedence: a later one wins.
	Answers []Given
	// Ask, if set, is called for each parameter that has no given answer, with the value it would
	// get otherwise. It returns "" to accept that value.
	Ask func(slug string, elicit blueprint.Elicit, otherwise *blueprint.Answer) (string, error)
	// Flags, without their dashes, each open the gates that declare them.
	Flags []string
	// OnlyApplied makes the request an update: no blueprint may be new, and an override stays without its flag.
	OnlyApplied bool
	Rulings     []Ruling
	// Pins maps companion roles to slugs.
	Pins map[string]string
	// Force allows a downgrade, new content under an old version, and the loss of edits that cannot be merged.
	Force bool
	Sides merge.Sides
}

// An arrival is one blueprint that is being applied.
type arrival struct {
	Source
	documents []blueprint.Checked
	byPath    map[string]*blueprint.Document
	inventory *blueprint.Inventory
	// isNew is set unless this very content is applied already.
	isNew     bool
	namespace string
	// old is nil unless the blueprint is applied already.
	old     *project.Applied
	outcome Outcome
}

// Add applies blueprints, each after those whose capabilities it wants.
func (d *Draft) Add(request Request) error {
	if unsafe := d.before.Manifest.Unsafe(); unsafe != nil {
		return unsafe
	}
	arrivals, err := d.admit(request)
	if err != nil {
		return err
	}
	answerFaults := unknownAnswers(request.Answers, arrivals)
	arrivals, namesakeFaults := d.answerNamesakes(arrivals, request)
	answerFaults = append(answerFaults, namesakeFaults...)
	for _, in := range arrivals {
		faults, err := d.configure(in, request)
		if err != nil {
			return err
		}
		answerFaults = append(answerFaults, faults...)
	}
	if answerFaults != nil {
		return answerFaults
	}
	if err := d.settleClaims(arrivals, request.Rulings); err != nil {
		return err
	}
	if err := d.placeDocuments(arrivals, request); err != nil {
		return err
	}
	for _, in := range arrivals {
		if err := d.keepCopy(in, request.Force); err != nil {
			return err
		}
		d.finish(in)
	}
	for _, role := range slices.Sorted(maps.Keys(request.Pins)) {
		if err := d.Pin(role, request.Pins[role]); err != nil {
			return err
		}
	}
	d.dropDeadPins()
	return d.settleDependants(request.Flags)
}

// admit checks each blueprint by itself, and puts them in order.
func (d *Draft) admit(request Request) ([]*arrival, error) {
	if request.Namespace != "" && !blueprint.IsKebab(request.Namespace) {
		return nil, diag.Inputf("%q cannot be a namespace; use lower-case words joined by hyphens", request.Namespace)
	}
	var arrivals []*arrival
	var faults diag.Faults
	for _, source := range request.Sources {
		in := &arrival{Source: source, inventory: source.inventory, namespace: request.Namespace, old: d.before.Find(source.Slug)}
		if in.inventory == nil {
			in.inventory = source.Files.Inventory()
		}
		if i := slices.IndexFunc(arrivals, func(other *arrival) bool { return other.Slug == in.Slug && in.Slug != "" }); i >= 0 {
			if arrivals[i].inventory.Digest == in.inventory.Digest {
				continue
			}
			return nil, diag.Inputf("%s and %s are both %s; name one of them", arrivals[i].Name, in.Name, in.Slug)
		}
		own, err := d.admitOne(in, request)
		if err != nil {
			return nil, err
		}
		faults, arrivals = append(faults, own...), append(arrivals, in)
	}
	if faults.Err() != nil {
		return nil, append(faults, d.referenceFaults(arrivals)...)
	}
	d.plan.Warnings = append(d.plan.Warnings, faults...)
	return inOrder(arrivals), nil
}

func (d *Draft) admitOne(in *arrival, request Request) (faults diag.Faults, err error) {
	if _, err := d.before.Lookup(in.Slug); err != nil && request.OnlyApplied {
		return nil, err
	}
	if err := d.before.CheckRecorded(in.Slug); err != nil && (in.old != nil || !request.Force) {
		return nil, err
	}
	if in.old != nil {
		if in.namespace != "" && in.namespace != in.old.Stamp() {
			return nil, diag.Inputf("%s is applied under the namespace %q; remove it first to change that", in.Slug, in.old.Stamp())
		}
		in.namespace = in.old.Namespace
		if !request.Force && in.old.SidecarFaults.Err() != nil || in.old.Sidecar.Format > project.SidecarFormat {
			faults = append(faults, in.old.SidecarFaults...)
		}
	}
	if !in.IsOwnCopy() {
		in.old.Copy().Recover(in.Files)
	}
	in.old.Copy().Recover(in.Previous)
	if in.isNew = in.old == nil || in.old.Likeness(in.inventory) == blueprint.Different; in.isNew {
		faults = append(faults, in.NameFaults()...)
	}
	var own diag.Faults
	in.documents, own = in.Documents(cmp.Or(in.namespace, in.Slug))
	return append(faults, own...), nil
}

// inOrder keeps the given order, except that a blueprint waits for those that provide what it wants.
func inOrder(waiting []*arrival) []*arrival {
	var ordered []*arrival
	isReady := func(wants func(*arrival) []string) func(*arrival) bool {
		return func(in *arrival) bool {
			return !slices.ContainsFunc(waiting, func(other *arrival) bool { return other != in && other.Provides(wants(in)...) })
		}
	}
	for len(waiting) > 0 {
		next := slices.IndexFunc(waiting, isReady(func(in *arrival) []string { return in.Wants() }))
		if next < 0 {
			// In a cycle, gates take priority over parameters.
			next = max(0, slices.IndexFunc(waiting, isReady(func(in *arrival) []string { return in.Requires() })))
		}
		ordered = append(ordered, waiting[next])
		waiting = slices.Delete(waiting, next, next+1)
	}
	return ordered
}

// configure records a blueprint, checks its gate and collects its answers.
func (d *Draft) configure(in *arrival, request Request) (diag.Faults, error) {
	if err := in.checkVersion(d.before, request.Force); err != nil {
		return nil, err
	}
	applied := in.toApplied(blueprint.Timestamp(d.now), request.Force)
	d.record(applied)

	asking := interview{draft: d, applied: applied, request: request, recorded: applied.Sidecar.Answers}
	applied.Sidecar.Answers = blueprint.Answers{}
	if err := asking.ask(func(e blueprint.Elicit) bool { return e.ProvidesCapability != "" }); err != nil {
		return nil, err
	}
	if asking.faults != nil {
		return asking.faults, nil
	}
	if err := d.passGate(applied, request); err != nil {
		return nil, err
	}
	if err := asking.ask(func(e blueprint.Elicit) bool { return e.ProvidesCapability == "" }); err != nil {
		return nil, err
	}
	asking.settleUnasked()
	if in.isNew || !maps.Equal(asking.recorded, applied.Sidecar.Answers) || in.old.Sidecar.Overridden != applied.Sidecar.Overridden {
		applied.Sidecar.Capabilities = d.after.Found(applied)
	}
	return asking.faults, nil
}

func (in *arrival) checkVersion(p *project.Project, force bool) error {
	if in.old == nil || force || !in.isNew {
		return nil
	}
	order := blueprint.CompareVersions(in.Version, in.old.Version)
	// Without the source, the documents cannot be verified, and that refusal lists them.
	if in.isNamesake(p) && (order < 0 || in.old.StandIn() == "") {
		return &NamesakeError{in.Slug, in.old.Version}
	}
	if order == 0 && in.old.Sidecar.Digest == "" {
		// With no digest recorded, any difference shows up in the documents.
		if pristine := p.Pristine(in.old); pristine == nil || in.old.HasCopy() || pristine.Files.Digest() == in.inventory.Digest {
			return nil
		}
	}
	if order <= 0 {
		return &VersionError{in.Slug, in.old.Version, in.Version}
	}
	return nil
}

// toApplied returns the blueprint's record and sidecar, on top of any that it has.
func (in *arrival) toApplied(now string, force bool) *project.Applied {
	applied := &project.Applied{}
	if in.old != nil {
		applied.Record, applied.Sidecar = in.old.Record, in.old.Sidecar
	}
	applied.Basis, applied.Definition = project.OwnCopy, &in.Definition
	if in.old == nil || in.old.Version != in.Version || in.old.Sidecar.Digest != "" && in.isNew {
		applied.AppliedAt = now
	}
	applied.Slug, applied.Version, applied.Source, applied.Namespace = in.Slug, in.Version, project.CopyPath(in.Slug), in.namespace
	applied.Contributions, applied.LibraryPrefix = nil, cmp.Or(in.Library, applied.LibraryPrefix)
	for _, contribution := range in.documents {
		applied.Contributions = append(applied.Contributions, contribution.Contribution)
	}
	sidecar := &applied.Sidecar
	sidecar.Slug, sidecar.Version, sidecar.AppliedAt = in.Slug, in.Version, applied.AppliedAt
	sidecar.Format, sidecar.BorrowsProbes = project.SidecarFormat, in.keepsBorrowing()
	if in.isNew || force || in.old.Likeness(in.inventory) != blueprint.Same {
		sidecar.Digest, sidecar.Inventory = in.inventory.Digest, in.inventory
		sidecar.Namespace = in.namespace
	}
	if !in.IsOwnCopy() {
		sidecar.Origin = in.Origin
	}
	return applied
}

// finish writes the sidecar, and records the outcome.
func (d *Draft) finish(in *arrival) {
	applied, file := d.after.Find(in.Slug), project.SidecarPath(in.Slug)
	outcome := in.outcome
	outcome.Slug, outcome.Version, outcome.Count, outcome.Answers = in.Slug, in.Version, len(in.documents), applied.Sidecar.Answers
	if applied.Sidecar.Overridden {
		outcome.Override = in.Gate.Flag
	}
	sidecar := applied.Sidecar.Encode()
	isSame := in.old != nil && in.old.SidecarFaults.Err() == nil && jsondoc.Equal(sidecar, in.old.Sidecar.Encode())
	if !isSame {
		d.files[file], d.backUp[file] = sidecar, in.old == nil || in.old.SidecarFaults.Err() != nil
	}
	switch {
	case in.old == nil:
		outcome.Action = Applied
	case applied.AppliedAt != in.old.AppliedAt || in.Version != in.old.Version:
		outcome.Action, outcome.Previous = Upgraded, in.old.Version
	case !isSame || outcome.Restored != nil:
		outcome.Action, outcome.Amended = Amended, amendments(in.old.Sidecar, applied.Sidecar)
	default:
		outcome.Action = Unchanged
	}
	d.plan.Outcomes = append(d.plan.Outcomes, outcome)
}

func amendments(was, is project.Sidecar) (parts []string) {
	if !maps.Equal(was.Answers, is.Answers) {
		parts = append(parts, "its answers")
	}
	if was.Overridden != is.Overridden {
		parts = append(parts, "its override")
	}
	if was.Origin != is.Origin {
		parts = append(parts, "the record of its source")
	}
	if parts == nil {
		return []string{"its files"}
	}
	return parts
}
