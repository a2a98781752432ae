// Package apply plans changes to a project. It writes nothing: a plan's batch goes to the journal.
//
//	draft := apply.Begin(p, time.Now())
//	if err := draft.Add(apply.Request{Sources: sources}); err != nil {
//		return err
//	}
//	plan, err := draft.Plan() // checks the tree as it will be
//
// Bad input is a [diag.Faults] or a [diag.InputError]. A valid request that
// would harm the project is one of the types in refusals.go.
package apply
