package blueprint

import "strings"

// InLibrary gives a blueprint the slug that it has in a project when it comes from a library: acme-auth for acme:auth.
// Its files stay as they are.
func (d *Definition) InLibrary(prefix string) {
	d.Slug, d.Library = prefix+"-"+d.OwnSlug(), prefix
}

// AppliedAs calls InLibrary if slug is the blueprint's own with a prefix.
func (d *Definition) AppliedAs(slug string) {
	if prefix, isPrefixed := strings.CutSuffix(slug, "-"+d.OwnSlug()); isPrefixed {
		d.InLibrary(prefix)
	}
}

// OwnSlug is the slug in blueprint.json.
func (d *Definition) OwnSlug() string {
	if d.Library == "" {
		return d.Slug
	}
	return strings.TrimPrefix(d.Slug, d.Library+"-")
}

// Address is what a user types to add the blueprint from the shelf or from its library.
func (d *Definition) Address() string {
	if d.Library == "" {
		return d.Slug
	}
	return d.Library + ":" + d.OwnSlug()
}
