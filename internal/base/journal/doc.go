// Package journal changes a project's files all at once or not at all.
//
//	err := journal.New(root).Update(ctx, func() (journal.Batch, error) {
//		return plan(root) // reads the tree, under the lock
//	})
//
// A batch is first written whole to .rcf/journal and synced: that is the moment
// at which it is committed. The files are then written and synced, and the journal is
// deleted. Whoever takes the lock next finishes a journal that was left behind,
// so after a kill or a power cut there is only ever the old tree or the new one.
// A write that fails, as on a full disk, is undone at once if it can be.
package journal
