// Package docs gives programs the page of the manual that holds the glossary.
package docs

import _ "embed"

// Concepts is concepts.md.
//
//go:embed concepts.md
var Concepts string
