// Package project reads an rcf/ tree: its manifest, documents and applied blueprints.
//
//	p, err := project.Read(root, os.DirFS(root), shelf)
//	...
//	for _, issue := range p.Issues() {
//		fmt.Println(issue)
//	}
//
// It writes nothing. A tree with faults still reads, so that it can be reported on and repaired.
package project
