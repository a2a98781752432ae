package library

import (
	"context"
	"path/filepath"

	"github.com/rcf/rcf/internal/apply"
	"github.com/rcf/rcf/internal/base/diag"
	"github.com/rcf/rcf/internal/blueprint/library"
	"github.com/rcf/rcf/internal/blueprint/source"
	"github.com/rcf/rcf/internal/cli/ui"
	"github.com/rcf/rcf/internal/workspace"
)

// Identify gives a blueprint that was named by its folder the slug that it would get from the library around that folder.
// A project that has it under its own slug keeps that one.
func Identify(ctx context.Context, env *ui.Env, ws workspace.Workspace, added apply.Source) (warnings diag.Faults, err error) {
	if added.Origin.Kind != source.FromPath || added.IsOwnCopy() {
		return nil, nil
	}
	header, folder, found := library.Enclosing(added.Slug, source.Resolve(ws.Root, added.Origin.Location))
	if !found {
		return nil, nil
	}
	if p, err := ws.Read(ctx); err == nil && p.Find(added.Slug) != nil && p.Find(header.Prefix+"-"+added.Slug) == nil {
		return nil, nil
	}
	added.InLibrary(header.Prefix)
	fix := "to follow the library instead of the folder, add " + added.Address()
	if _, err := env.Libraries(ws.Root).Lookup(header.Prefix); err != nil {
		fix = "to review and register the library: " + env.BlueprintCommand("library", "add", filepath.ToSlash(folder))
	}
	warning := diag.Fault{File: added.Name, Message: "is in the library " + header.Prefix + ", so its slug is " + added.Slug, Fix: fix, Warning: true}
	return diag.Faults{warning}, header.Bands.Check(added.Blueprint).Err()
}
