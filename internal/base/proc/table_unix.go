//go:build unix

package proc

// A process is a row of the system's table.
type process struct {
	id, parent, session int
	isZombie            bool
}

// descendants lists the live processes that are below ancestor, or in the session.
func descendants(ancestor, session int) []int {
	children := map[int][]process{}
	for _, p := range processTable() {
		if p.session == session && !seesEveryDescendant {
			p.parent = ancestor
		}
		children[p.parent] = append(children[p.parent], p)
	}
	var found []int
	for queue := []int{ancestor}; len(queue) > 0; queue = queue[1:] {
		for _, child := range children[queue[0]] {
			if queue = append(queue, child.id); !child.isZombie {
				found = append(found, child.id)
			}
		}
		delete(children, queue[0]) // the table changes while it is read, so it could hold a cycle
	}
	return found
}
