// Package jsondoc reads JSON files as people save them, checks them against a
// schema, and edits them without disturbing what it does not understand.
//
//	doc, faults := jsondoc.Parse("answers.json", raw)
//	if len(faults) == 0 {
//		faults = schema.Check(doc)
//	}
//
// Whatever is wrong with a file is a [Fault], which names the file, the place and the fix.
package jsondoc
