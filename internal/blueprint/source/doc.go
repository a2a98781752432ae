// Package source finds a blueprint on the shelf, in a folder or in a git repository.
//
//	finder := source.Finder{Shelf: shelf, Root: root, Locate: locate}
//	bp, origin, err := finder.Find(ctx, "git+https://example.com/blueprints.git#v2:billing")
//
// The origin is what a project records, and [Finder.Follow] loads it again for an update.
package source
