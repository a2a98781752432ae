// Package diag describes bad input: what is wrong, where, and how to fix it.
//
//	return diag.Faults{{File: name, Field: diag.Field("waivers").Index(0), Message: "has expired", Fix: "delete it"}}
//	return diag.Inputf("%q is not applied; %s", slug, diag.Suggest(slug, slugs, "add it first"))
package diag
