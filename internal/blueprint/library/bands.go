package library

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/base/jsondoc"
	"github.com/rcf/rcf/internal/blueprint"
)

// Bands are the numbers that a library's ids use. Criteria get no namespace, so only their numbers keep two libraries apart.
type Bands struct {
	AC     Band   `json:"ac"`
	Blocks []Band `json:"suffixBlocks,omitempty"`
}

// A Band is a range of numbers, with both ends included. Only a suffix block has a Kind.
type Band struct {
	Kind  blueprint.Kind `json:"kind,omitzero"`
	Start int            `json:"start"`
	End   int            `json:"end"`
}

// UnmarshalJSON also reads 100.0, which the schema counts as a whole number.
func (b *Band) UnmarshalJSON(text []byte) error {
	type plain Band
	jsondoc.Doc{Text: []byte(jsondoc.Canonical(text))}.Decode((*plain)(b))
	return nil
}

func (b Band) String() string {
	return fmt.Sprintf("%s %d-%d", cmp.Or(b.Kind, blueprint.AC), b.Start, b.End)
}

func (b Band) holds(number int) bool { return b.Start <= number && number <= b.End }

func (b Bands) all() []Band { return append([]Band{{Start: b.AC.Start, End: b.AC.End}}, b.Blocks...) }

func (b Bands) String() string { return join(b.all()) }

func join(bands []Band) string {
	names := make([]string, len(bands))
	for i, band := range bands {
		names[i] = band.String()
	}
	return strings.Join(names, ", ")
}

// of returns the bands for one kind of document. A kind that has none can use any number.
func (b Bands) of(kind blueprint.Kind) []Band {
	if kind == blueprint.REQ || kind == blueprint.US || kind == blueprint.TS {
		return b.all()[:1]
	}
	return slices.DeleteFunc(slices.Clone(b.Blocks), func(block Band) bool { return block.Kind != kind })
}

func numberOf(entry blueprint.Contribution) (int, bool) {
	id, ok := entry.Kind.ParseID(entry.ID)
	number, _ := strconv.Atoi(id.Number) // one that is too large becomes the largest int
	return number, ok
}

// Check finds a blueprint's documents whose numbers are outside the bands.
func (b Bands) Check(bp *blueprint.Blueprint) (faults diag.Faults) {
	for i, entry := range bp.Contributions {
		number, ok := numberOf(entry)
		if bands := b.of(entry.Kind); ok && len(bands) > 0 && !slices.ContainsFunc(bands, func(band Band) bool { return band.holds(number) }) {
			faults = append(faults, diag.Fault{
				File: bp.Name + "/" + blueprint.DefinitionFile, Field: diag.Field("contributions").Index(i).Key("id"), Rule: "band",
				Message: fmt.Sprintf("%s is outside the library's band (%s)", entry.ID, join(bands)), Fix: "renumber it, or widen the band in " + HeaderFile,
			})
		}
	}
	return faults
}

// Libraries written for rcf-lite use numbers from these up, and so do the shelf blueprints that rcf-lite does not have.
const firstSharedStory, firstSharedSuffix = 50_000, 5_000

// Admit checks that a library can stand beside the shelf and the other registered libraries.
func (r *Registry) Admit(l *Library, shelf blueprint.Shelf) (warnings []string, err error) {
	for _, definition := range shelf.Definitions() {
		if strings.HasPrefix(definition.Slug+"-", l.Prefix+"-") {
			return nil, diag.Inputf("the prefix %q starts the slug of the shelf blueprint %s; choose another with --prefix", l.Prefix, definition.Slug)
		}
	}
	for _, other := range r.Entries {
		if other.Prefix != l.Prefix {
			if err := l.checkBeside(other); err != nil {
				return nil, err
			}
		}
	}
	var sharing []string
	for _, definition := range shelf.Definitions() {
		shares, err := l.checkBesideShelf(definition)
		if err != nil {
			return nil, err
		}
		if shares {
			sharing = append(sharing, definition.Slug)
		}
	}
	if sharing != nil {
		warnings = append(warnings, fmt.Sprintf("the band %s includes story numbers of %s on the shelf; the library uses none of those numbers", l.Bands.all()[0], strings.Join(sharing, ", ")))
	}
	return warnings, nil
}

func (l *Library) checkBeside(other Entry) error {
	for _, ours := range l.Bands.all() {
		for _, theirs := range other.Bands.all() {
			if ours.Kind == theirs.Kind && ours.Start <= theirs.End && theirs.Start <= ours.End {
				return diag.Inputf("the band %s overlaps %s of the library %s; one of the two has to move its band in %s", ours, theirs, other.Prefix, HeaderFile)
			}
		}
	}
	for _, bp := range l.Blueprints {
		if i := slices.IndexFunc(other.Members, func(m Member) bool { return other.Prefix+"-"+m.Slug == bp.Slug }); i >= 0 {
			return diag.Inputf("%s and %s:%s would both be applied as %s; choose another prefix with --prefix", bp.Address(), other.Prefix, other.Members[i].Slug, bp.Slug)
		}
	}
	return nil
}

// checkBesideShelf refuses a band that overlaps a shelf blueprint's numbers. In the shared range, it only refuses a story number that both use.
func (l *Library) checkBesideShelf(shelved *blueprint.Definition) (shares bool, err error) {
	for _, entry := range shelved.Contributions {
		number, _ := numberOf(entry)
		bands := l.Bands.of(entry.Kind)
		i := slices.IndexFunc(bands, func(band Band) bool { return band.holds(number) })
		switch isStory := entry.Kind == blueprint.US; {
		case i < 0 || entry.Kind == blueprint.REQ || !isStory && number >= firstSharedSuffix:
		case isStory && number >= firstSharedStory && !l.hasStory(number):
			shares = true
		default:
			return false, diag.Inputf("the band %s overlaps the shelf, where %s has %s; move the band in %s", bands[i], shelved.Slug, entry.ID, HeaderFile)
		}
	}
	return shares, nil
}

func (l *Library) hasStory(number int) bool {
	return slices.ContainsFunc(l.Blueprints, func(bp *blueprint.Blueprint) bool {
		return slices.ContainsFunc(bp.Contributions, func(entry blueprint.Contribution) bool {
			own, _ := numberOf(entry)
			return entry.Kind == blueprint.US && own == number
		})
	})
}
