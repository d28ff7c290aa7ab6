// Package model is the contract between experiments and the back ends that run
// a language model.
//
// A [Query] is plain data: messages, what to compute from them, which hidden
// states to read, and how to edit them on the way. Back ends find shared token
// prefixes themselves, within a call and between calls, so callers never manage
// a cache. An [Answer] never depends on the other queries of its batch.
//
// Layer 0 is the embedding output. Layer k is the residual stream after block
// k, before any final norm.
package model
