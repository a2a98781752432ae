// Package blueprint loads and checks a blueprint and its documents.
//
//	bp, err := blueprint.Load("./my-blueprint", os.DirFS("my-blueprint"))
//	...
//	docs, faults := bp.Documents(bp.Slug)
//
// It owns the formats: blueprint.json, the documents of an rcf/ tree, and their schemas.
package blueprint
