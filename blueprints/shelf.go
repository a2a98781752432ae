// Package blueprints holds the shelf: the blueprints that are built into rcf, each in
// the folder of its slug.
//
//	shelf := blueprint.NewShelf(blueprints.Files)
package blueprints

import "embed"

// Files holds every blueprint's folder.
//
//go:embed */*
var Files embed.FS
