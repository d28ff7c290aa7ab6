// Package convention measures what a model knows about its Hanabi partner's
// convention, and whether it acts on it. docs/methods-hanabi.md defines each
// measure.
//
// Every function takes a recording, or a view of one. Most return a [Sample]
// with a value for each row:
//
//	told, err := rec.Where("condition", "told")
//	doing, err := convention.Doing(told, convention.Intent)
//	estimate, err := doing.Mean()
package convention
